// Bounds, alignment, overlap, types and ranges.

CASE(past_the_tensor)
{
    Duplicate(GetSlot(0), 1.0f, 2048 + faulty); //~ bounds: 4 B past the end
}

CASE(read_past_the_tensor)
{
    Abs(GetSlot(1), GetSlot(0)[8], 2040 + faulty); //~ bounds: src0 reaches 4 B past the end
}

CASE(load_past_the_tensor)
{
    DataCopyPad(GetSlot(0)[2040], gm.x, DataCopyExtParams(1, 32 + 4 * faulty, 0, 0, 0), {}); //~ bounds: the UB side
}

CASE(tensor_past_usable_ub)
{
    const LocalTensor<uint8_t> last(TPosition::VECCALC, 188128, 32 + faulty); //~ capacity: 188160
}

CASE(stride_past_the_tensor)
{
    Duplicate(GetSlot(0), 1.0f, 64, 2, 1, 248 + faulty); //~ bounds: 32 B past the end
}

CASE(past_the_input)
{
    DataCopy(GetSlot(0), gm.x[192 + faulty], 64); //~ bounds: of `x`, which has 1024
}

CASE(before_the_output)
{
    DataCopy(gm.y[-faulty], FillSlot(0), 64); //~ bounds: bytes -4..252
}

CASE(store_to_an_input)
{
    DataCopy(faulty ? gm.x : gm.y, FillSlot(0), 64); //~ bounds: is an input
}

CASE(offset_past_the_source)
{
    Gather(GetSlot(2), FillSlot(0), FillSlot<uint32_t>(1), 8188 + 4 * faulty, 64); //~ bounds: src0
}

CASE(unaligned_operand)
{
    Abs(GetSlot(1), FillSlot(0)[8 - faulty], 64); //~ alignment: src0
}

CASE(unaligned_result)
{
    Abs(GetSlot(1)[8 - faulty], FillSlot(0), 64); //~ alignment: dst
}

CASE(unaligned_mask)
{
    CompareScalar(GetSlot<uint8_t>(1)[faulty ? 8 : 32], FillSlot(0), 0.0f, CMPMODE::EQ, 64); //~ alignment: dst
}

CASE(unaligned_gm_element)
{
    GlobalTensor<float> from;
    from.SetGlobalBuffer(reinterpret_cast<float*>(reinterpret_cast<uint8_t*>(gm.x.GetPhyAddr()) + 4 - faulty));
    DataCopy(GetSlot(0), from, 64); //~ alignment: the GM address
}

CASE(unaligned_copy)
{
    DataCopy(GetSlot(0)[8 - faulty], gm.x, 64); //~ alignment: the UB side
}

CASE(unaligned_offset)
{
    Gather(GetSlot(2), FillSlot(0), FillSlot<uint32_t>(1), 4 - faulty, 64); //~ alignment: offset
}

CASE(partial_overlap)
{
    Abs(FillSlot(0)[faulty ? 8 : 0], GetSlot(0), 64); //~ overlap: partially
}

CASE(repeat_reads_earlier_result)
{
    Abs(FillSlot(0)[faulty ? 64 : 0], GetSlot(0)[faulty ? 0 : 64], 128); //~ overlap: an earlier repeat
}

CASE(widening_in_place)
{
    Cast(GetSlot(faulty ? 0 : 1), FillSlot<half>(0), RoundMode::CAST_NONE, 64); //~ overlap: does not allow
}

CASE(narrowing_in_place)
{
    Cast(GetSlot<half>(faulty ? 0 : 1), FillSlot(0), RoundMode::CAST_RINT, 64); //~ overlap: does not allow
}

CASE(compare_in_place)
{
    CompareScalar(GetSlot<uint8_t>(faulty ? 0 : 1), FillSlot(0), 0.0f, CMPMODE::EQ, 64); //~ overlap: does not allow
}

CASE(gather_in_place)
{
    Gather(GetSlot(faulty ? 0 : 2), FillSlot(0), FillSlot<uint32_t>(1), 0, 64); //~ overlap: does not allow
}

CASE(destination_stride_zero)
{
    Duplicate(GetSlot(0), 1.0f, 64, 1, faulty ? 0 : 1, 8); //~ overlap: stride of 0
}

CASE(and_on_32_bits)
{
    if (faulty) And(GetSlot<int32_t>(1), FillSlot<int32_t>(0), GetSlot<int32_t>(0), 64); //~ type: no i32 form
    And(GetSlot<int16_t>(1), FillSlot<int16_t>(0), GetSlot<int16_t>(0), 128);
}

CASE(illegal_cast_mode)
{
    Cast(GetSlot<bfloat16_t>(1), FillSlot(0), faulty ? RoundMode::CAST_NONE : RoundMode::CAST_RINT, 64); //~ type: takes only
}

CASE(absent_cast)
{
    if (faulty) Cast(GetSlot<int32_t>(1), FillSlot<int16_t>(0), RoundMode::CAST_NONE, 64); //~ type: no cast from i16 to i32
    Cast(GetSlot(1), FillSlot<int16_t>(0), RoundMode::CAST_NONE, 64);
}

CASE(select_of_integers)
{
    const auto mode = SELMODE::VSEL_TENSOR_SCALAR_MODE;
    if (faulty) Select(GetSlot<int32_t>(2), FillSlot<uint8_t>(1), FillSlot<int32_t>(0), 0, mode, 64); //~ type: no i32 form
    Select(GetSlot(2), FillSlot<uint8_t>(1), FillSlot(0), 0.0f, mode, 64);
}

CASE(select_in_another_mode)
{
    const auto mode = faulty ? SELMODE::VSEL_TENSOR_TENSOR_MODE : SELMODE::VSEL_TENSOR_SCALAR_MODE;
    Select(GetSlot(2), FillSlot<uint8_t>(1), FillSlot(0), 0.0f, mode, 64); //~ type: requires a scalar
}

CASE(ordered_integer_compare)
{
    CompareScalar(GetSlot<uint8_t>(1), FillSlot<int32_t>(0), 0, faulty ? CMPMODE::LT : CMPMODE::EQ, 64); //~ type: only CMPMODE::EQ
}

CASE(compare_remainder)
{
    CompareScalar(GetSlot<uint8_t>(1), FillSlot(0), 0.0f, CMPMODE::EQ, 64 + faulty); //~ range: remainder is dropped
}

CASE(copy_remainder)
{
    DataCopy(GetSlot(0), gm.x, 64 + faulty); //~ range: rounded down
}

CASE(repeat_wraps)
{
    Abs(GetSlot(1), FillSlot(0), 64, 255 + faulty, {1, 1, 0, 0}); //~ range: repeat count is 256
}

CASE(stride_wraps)
{
    Abs(GetSlot(1), FillSlot(0), 64, 1, {1, 1, 255 + faulty, 8}); //~ range: stride is 256
}

CASE(mask_past_the_repeat)
{
    Abs(GetSlot(1), FillSlot(0), 64 + faulty, 1, {}); //~ range: a repeat has 64 lanes
}

CASE(shift_past_the_width)
{
    ShiftRight(GetSlot<int32_t>(1), FillSlot<int32_t>(0), 32 + faulty, 64); //~ range: from 0 to 32
}

CASE(too_many_rows)
{
    DataCopyPad(GetSlot(0), gm.x, DataCopyExtParams(4095 + faulty, 0, 0, 0, 0), {}); //~ range: blockCount
}

CASE(too_much_padding)
{
    DataCopyPad(GetSlot(0), gm.x, DataCopyExtParams(1, 4, 0, 0, 0), {true, 8 + faulty, 0, 0.0f}); //~ range: leftPadding
}

CASE(gather_count_wraps)
{
    const LocalTensor<uint32_t> offsets(TPosition::VECCALC, 8192, 16384), result(TPosition::VECCALC, 73728, 16384);
    Duplicate(offsets, 0u, 16384);
    Gather(result, FillSlot<uint32_t>(0), offsets, 0, 16383 + faulty); //~ range: would wrap
}

CASE(failed_assertion)
{
    ASSERT(!faulty); //~ refused: `!faulty` fails
}
