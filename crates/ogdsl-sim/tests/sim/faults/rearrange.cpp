// The instructions that move elements across lanes.

// Transposes the blocks from `from` on, `repeats` times, into those from `to` on.
void TransposeBlocks(LocalTensor<float> to, LocalTensor<float> from, int repeats, int stride, OGDSL_SITE)
{
    uint64_t targets[16], sources[16];
    for (int k = 0; k < 16; ++k) targets[k] = to.GetPhyAddr(8 * k), sources[k] = from.GetPhyAddr(8 * k);
    TransDataTo5HD<float>(targets, sources, {false, false, repeats, stride, stride}, site);
}

CASE(transpose_overlaps_partially)
{
    TransposeBlocks(GetSlot(0)[faulty ? 8 : 0], FillSlot(0), 1, 0); //~ overlap: partially
}

CASE(unaligned_transpose)
{
    TransposeBlocks(GetSlot(1)[8 - faulty], FillSlot(0), 1, 0); //~ alignment: a block starts
}

CASE(transpose_repeats_wrap)
{
    TransposeBlocks(GetSlot(1), FillSlot(0), 255 + faulty, 0); //~ range: repeat count is 256
}

CASE(single_repeat_transpose_adds_its_stride)
{
    TransposeBlocks(GetSlot(1), FillSlot(0), 1, faulty ? 16 : 0);
    StoreResult(gm, GetSlot(1), 128); //~ undefined: reaches `y`
}

CASE(transpose_past_its_buffer)
{
    TPipe pipe;
    TBuf<> from, to;
    pipe.InitBuffer(from, 2048);
    pipe.InitBuffer(to, 1024);
    TransposeBlocks(to.Get<float>(), from.Get<float>(), 2 + faulty, 16); //~ bounds: dst reaches
}

CASE(transpose_of_bf16)
{
    if (faulty) Transpose(GetSlot<bfloat16_t>(1), FillSlot<bfloat16_t>(0)); //~ type: no bf16 form
    Transpose(GetSlot<uint16_t>(1), FillSlot<uint16_t>(0));
}

CASE(brcb_in_place)
{
    Brcb(GetSlot(0)[faulty ? 0 : 8], FillSlot(0), 1, {1, 8}); //~ overlap: does not allow
}

CASE(brcb_block_stride_zero)
{
    Brcb(GetSlot(1), FillSlot(0), 1, {faulty ? 0 : 1, 8}); //~ overlap: stride of 0
}

CASE(brcb_writes_whole_repeats)
{
    Brcb(GetSlot(1)[2048 - 64 + 8 * faulty], FillSlot(0), 1, {1, 8}); //~ bounds: 32 B past the end
}

CASE(brcb_broadcasts_undefined_elements)
{
    Duplicate(GetSlot(0), 1.0f, 3);
    SyncAllPipes();
    Brcb(GetSlot(1), GetSlot(0), 1, {1, 8});
    StoreResult(gm, GetSlot(1), 24 + faulty); //~ undefined: reaches `y`
}

CASE(copy_stride_past_12_bits)
{
    Copy(GetSlot(1), FillSlot(0), 64, 1, {1, 1, 4095 + faulty, 8}); //~ range: stride is 4096
}

CASE(counted_copy_keeps_its_repeats)
{
    const auto values = FillSlot(0);
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(0, 1024);
    Copy<float, false>(GetSlot(1), values, MASK_PLACEHOLDER, 2 + faulty, {1, 0, 128, 1}); //~ bounds: dst reaches
    SetMaskNorm();
}

CASE(gather_in_counter_mode)
{
    const auto values = FillSlot(0), offsets = FillSlot(1);
    if (faulty) SetMaskCount();
    Gather(GetSlot(2), values, offsets.ReinterpretCast<uint32_t>(), 0, 64); //~ mask: needs normal mode
}

CASE(gather_of_bytes)
{
    if (faulty) Gather(GetSlot<uint8_t>(2), FillSlot<uint8_t>(0), FillSlot<uint32_t>(1), 0, 64); //~ type: no u8 form
    Gather(GetSlot<uint16_t>(2), FillSlot<uint16_t>(0), FillSlot<uint32_t>(1), 0, 64);
}

CASE(unknown_pattern)
{
    uint64_t selectedCount;
    GatherMask(GetSlot(1), FillSlot(0), 7 + faulty, true, 64, {1, 1, 8, 8}, selectedCount); //~ range: patterns are 1 to 7
}
