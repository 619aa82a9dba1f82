// The mask register and its modes.

CASE(length_in_counter_mode)
{
    SetMaskCount();
    if (!faulty) SetMaskNorm();
    Duplicate(GetSlot(0), 1.0f, 64, 1, 1, 8); //~ mask: needs normal mode
}

CASE(count_form_ends_counter_mode)
{
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(0, 100);
    if (faulty) SetMaskNorm();
    Duplicate<float, false>(GetSlot(0), 1.0f, MASK_PLACEHOLDER, 1, 1, 8); //~ mask: counter mode has ended
    SetMaskNorm();
}

CASE(mask_after_gather_mask)
{
    uint64_t selectedCount;
    GatherMask(GetSlot(1), FillSlot(0), 1, true, 64, {1, 1, 8, 8}, selectedCount);
    if (!faulty) ResetMask();
    Duplicate<float, false>(GetSlot(2), 1.0f, MASK_PLACEHOLDER, 1, 1, 8); //~ mask: since GatherMask overwrote it
}

CASE(compare_sets_no_mask)
{
    uint64_t selectedCount;
    GatherMask(GetSlot(1), FillSlot(0), 1, true, 64, {1, 1, 8, 8}, selectedCount);
    if (!faulty) ResetMask();
    CompareScalar(GetSlot<uint8_t>(2), GetSlot(0), 0.0f, CMPMODE::EQ, 64, 1, {});
    Duplicate<float, false>(GetSlot(3), 1.0f, MASK_PLACEHOLDER, 1, 1, 8); //~ mask: since GatherMask overwrote it
}

CASE(compare_in_counter_mode)
{
    const auto values = FillSlot(0);
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(0, 128);
    CompareScalar(GetSlot<uint8_t>(1), values, 0.0f, CMPMODE::EQ, MASK_PLACEHOLDER, 2 - faulty, {}); //~ mask: whole repeats
    SetMaskNorm();
}

CASE(select_in_counter_mode)
{
    const auto values = FillSlot(0), bits = FillSlot(1);
    const uint64_t mask[2] = {64, 0};
    const auto mode = SELMODE::VSEL_TENSOR_SCALAR_MODE;
    if (faulty) SetMaskCount();
    Select(GetSlot(2), bits.ReinterpretCast<uint8_t>(), values, 0.0f, mode, mask, 1, {}); //~ mask: needs normal mode
}

CASE(transpose_in_counter_mode)
{
    const auto values = FillSlot<half>(0);
    if (faulty) SetMaskCount();
    Transpose(GetSlot<half>(1), values); //~ mask: needs normal mode
}

CASE(counter_mode_left_on)
{
    SetMaskCount(); //~ mask: ends in the counter mode
    if (!faulty) SetMaskNorm();
}
