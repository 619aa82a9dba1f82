// Undefined data, and the consumers that it must not reach.

CASE(uninitialized_memory)
{
    Abs(GetSlot(1), faulty ? GetSlot(0) : FillSlot(0), 64);
    StoreResult(gm, GetSlot(1), 64); //~ undefined: reaches `y`
}

CASE(scalar_reads_uninitialized_memory)
{
    FillSlot(0).GetValue(255 + faulty); //~ undefined: the scalar unit
}

CASE(padding)
{
    DataCopyPad(GetSlot(0), gm.x, DataCopyExtParams(1, 20, 0, 0, 0), {!faulty, 0, 3, 0.0f});
    StoreResult(gm, GetSlot(0), 8); //~ undefined: UB byte 20
}

CASE(rounded_up_compare)
{
    Duplicate(GetSlot(0), 1.0f, 13);
    SyncAllPipes();
    CompareScalar(GetSlot<uint8_t>(1), GetSlot(0), 0.0f, CMPMODE::GT, 64);
    SyncAllPipes();
    Not(GetSlot<uint16_t>(1), GetSlot<uint16_t>(1), 4);
    Select(GetSlot(2), GetSlot<uint8_t>(1), FillSlot(3), 2.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
    StoreResult(gm, GetSlot(2), 13 + faulty); //~ undefined: reaches `y`
}

CASE(select_of_undefined_source)
{
    CompareScalar(GetSlot<uint8_t>(1), FillSlot(0), 0.0f, faulty ? CMPMODE::NE : CMPMODE::EQ, 64);
    SyncAllPipes();
    Select(GetSlot(2), GetSlot<uint8_t>(1), GetSlot(0), GetSlot(3), SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);
    StoreResult(gm, GetSlot(2), 64); //~ undefined: reaches `y`
}

CASE(undefined_offset)
{
    Gather(GetSlot(2), FillSlot(0), FillSlot<uint32_t>(1), 0, 256 + faulty); //~ undefined: a Gather offset
}

CASE(gather_from_undefined_data)
{
    Gather(GetSlot(2), FillSlot(0), FillSlot<uint32_t>(1), 1020 + 4 * faulty, 64);
    StoreResult(gm, GetSlot(2), 64); //~ undefined: reaches `y`
}

CASE(transposed_whole_repeat)
{
    Duplicate(GetSlot(0), 1.0f, 9);
    SyncAllPipes();
    LocalTensor<float> to[16], from[16];
    for (int i = 0; i < 16; ++i) to[i] = GetSlot(1)[8 * i], from[i] = GetSlot(0)[8 * i];
    TransDataTo5HD(to, from, {false, false, 1, 0, 0});
    StoreResult(gm, GetSlot(1), 2 + faulty); //~ undefined: reaches `y`
}

CASE(maximum_of_undefined)
{
    ReduceMax(GetSlot(1), FillSlot(0), GetSlot(2), 256 + faulty);
    SyncAllPipes();
    GetSlot(1).GetValue(0); //~ undefined: the scalar unit
}

CASE(output_read_before_written)
{
    FillSlot(0);
    DataCopy(GetSlot(0), faulty ? gm.out : gm.x, 16);
    SyncAllPipes();
    DataCopy(gm.out, GetSlot(0), 16); //~ undefined: reaches `out`
}

CASE(output_partially_written)
{
    DataCopyPad(gm.out, FillSlot(0), DataCopyExtParams(1, faulty ? 60 : 64, 0, 0, 0)); //~ unwritten: bytes 60..64
}

CASE(overwritten_unread)
{
    DataCopy(GetSlot(0), gm.x, 64); //~ unread: nothing reads
    SyncAllPipes();
    DataCopy(GetSlot(faulty ? 0 : 1), gm.w, 64);
}

CASE(undefined_pattern)
{
    uint64_t selectedCount;
    Duplicate(GetSlot(0), 1.0f, 13);
    SyncAllPipes();
    CompareScalar(GetSlot<uint8_t>(1), GetSlot(0), 0.0f, CMPMODE::GT, 64);
    SyncAllPipes();
    GatherMask(GetSlot(2), GetSlot(0), GetSlot<uint32_t>(1), true, 13 + faulty, {1, 1, 8, 8}, selectedCount); //~ undefined: the pattern
}
