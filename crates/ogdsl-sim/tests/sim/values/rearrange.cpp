// Cases that move or reduce the elements of x, which count from 0, and of w, which count from 1000.

CASE(strided)
{
    Adds(LoadSlot(2, gm.w), LoadSlot(0, gm.x), 0.5f, 10, 2, {2, 3, 4, 1});
    StoreResult(gm, GetSlot<float>(2), 64);
}

CASE(masked_bits)
{
    uint64_t bits[] = {0b1010, 0};
    Copy(LoadSlot(2, gm.w), LoadSlot(0, gm.x), bits, 1, {1, 1, 8, 8});
    StoreResult(gm, GetSlot<float>(2), 5);
}

CASE(counted_rows)
{
    LoadSlot(0, gm.x);
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(0, 80);
    Copy<float, false>(GetSlot(2), GetSlot(0), MASK_PLACEHOLDER, 2, {1, 0, 10, 1});
    SetMaskNorm();
    StoreResult(gm, GetSlot<float>(2), 160);
}

CASE(broadcast_blocks)
{
    Brcb(GetSlot(2), LoadSlot(0, gm.x), 2, {1, 8});
    StoreResult(gm, GetSlot<float>(2), 128);
}

CASE(gather_reversed)
{
    CreateVecIndex(GetSlot<int32_t>(1), -99, 100);
    SyncAllPipes();
    Muls(GetSlot<int32_t>(1), GetSlot<int32_t>(1), -4, 100);
    Gather(GetSlot(2), LoadSlot(0, gm.x), GetSlot<uint32_t>(1), 8, 100);
    StoreResult(gm, GetSlot<float>(2), 100);
}

CASE(odd_lanes)
{
    uint64_t selectedCount;
    GatherMask(GetSlot(2), LoadSlot(0, gm.x), 2, true, 150, {1, 1, 8, 8}, selectedCount);
    StoreResult(gm, GetSlot<float>(2), selectedCount);
}

CASE(lanes_above_200)
{
    uint64_t selectedCount;
    CompareScalar(GetSlot<uint8_t>(1), LoadSlot(0, gm.x), 200.0f, CMPMODE::GT, 256);
    SyncAllPipes();
    GatherMask(GetSlot(2), GetSlot(0), GetSlot<uint32_t>(1), true, 250, {1, 1, 8, 8}, selectedCount);
    StoreResult(gm, GetSlot<float>(2), selectedCount);
}

CASE(interleaved)
{
    uint64_t planes[16], middle[16], pairs[16];
    LoadSlot(0, gm.x), LoadSlot(1, gm.w);
    for (int i = 0; i < 16; ++i) {
        planes[i] = GetSlot(i / 8).GetPhyAddr(i % 8 * 8);
        middle[i] = GetSlot(3).GetPhyAddr(i * 8);
        pairs[i] = GetSlot(2).GetPhyAddr(i * 8);
    }
    TransDataTo5HD<float>(middle, planes, {false, false, 2, 16, 8});
    SyncAllPipes();
    TransDataTo5HD<float>(pairs, middle, {false, false, 2, 16, 16});
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(padded_rows)
{
    DataCopyPad(GetSlot(2), gm.x[1], DataCopyExtParams(2, 20, 4, 0, 0), {true, 1, 2, -1.0f});
    StoreResult(gm, GetSlot<float>(2), 16);
}

CASE(rows_within_ub)
{
    DataCopy(GetSlot(2), LoadSlot(0, gm.x), DataCopyParams(2, 1, 2, 0));
    StoreResult(gm, GetSlot<float>(2), 16);
}

CASE(block_maxima)
{
    LoadSlot(2, gm.w), LoadSlot(0, gm.x);
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(0, 75);
    BlockReduceMax<float, false>(GetSlot(2), GetSlot(0), 1, MASK_PLACEHOLDER, 1, 1, 8);
    SetMaskNorm();
    StoreResult(gm, GetSlot<float>(2), 11);
}

CASE(repeat_sums)
{
    WholeReduceSum(GetSlot(2), LoadSlot(0, gm.x), 3, 2, 1, 1, 8);
    StoreResult(gm, GetSlot<float>(2), 2);
}

CASE(total_maximum)
{
    ReduceMax(GetSlot(2), LoadSlot(0, gm.x), GetSlot(3), 200, true);
    StoreResult(gm, GetSlot<float>(2), 2);
}

CASE(scalar_reads_of_reductions)
{
    Duplicate(GetSlot(1), 0.0f, 8);
    for (int tile = 1; tile <= 4; ++tile) {
        Muls(GetSlot(2), LoadSlot(0, gm.x), tile % 2 + 2.0f, 256);
        SyncAllPipes();
        ReduceMax(GetSlot(3), GetSlot(2), GetSlot(4), 256);
        SyncAllPipes();
        Add(GetSlot(1), GetSlot(1), GetSlot(3), 1);
        SyncAllPipes();
        printf("%g %g;", GetSlot(3).GetValue(0), GetSlot(1).GetValue(0));
    }
}

// More distinct results than a shape-only launch keeps.
CASE(memo_cache_overflows)
{
    Duplicate(GetSlot(1), 5.0f, 8);
    Duplicate(GetSlot(0), 0.0f, 2048);
    for (int step = 0; step < 10000; ++step) {
        SyncAllPipes();
        Adds(GetSlot(0), GetSlot(0), 1.0f, 2048);
    }
    SyncAllPipes();
    printf("%g %g", GetSlot(0).GetValue(2047), GetSlot(1).GetValue(0));
}

// Ten repeats of the reduction that x[0] picks.
CASE(reductions)
{
    switch (static_cast<int>(gm.x.GetValue(0))) {
    case 0: return PairReduceSum(GetSlot(1), GetSlot(0), 10, 64, 1, 1, 8);
    case 1: return PairReduceSum(GetSlot<half>(1), GetSlot<half>(0), 10, 128, 1, 1, 8);
    case 2: return BlockReduceMax(GetSlot(1), GetSlot(0), 10, 64, 1, 1, 8);
    case 3: return BlockReduceSum(GetSlot<half>(1), GetSlot<half>(0), 10, 128, 1, 1, 8);
    case 4: return WholeReduceSum(GetSlot(1), GetSlot(0), 64, 10, 1, 1, 8);
    case 5: return WholeReduceMin(GetSlot<half>(1), GetSlot<half>(0), 128, 10, 1, 1, 8);
    default: return ReduceMax(GetSlot(1), GetSlot(0), GetSlot(2), 640);
    }
}
