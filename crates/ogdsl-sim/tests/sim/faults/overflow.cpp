// Results of 16-bit float types that depend on the overflow mode.

CASE(half_cast_overflows)
{
    if (!faulty) AscendCUtils::SetOverflow(1);
    Cast(GetSlot<half>(1), FillSlot(0, 65520.0f), RoundMode::CAST_RINT, 64); //~ overflow-mode: type f16 is inf
}

CASE(bfloat16_cast_of_nan)
{
    const auto values = FillSlot(0, faulty ? __builtin_nanf("") : 65520.0f);
    Cast(GetSlot<bfloat16_t>(1), values, RoundMode::CAST_RINT, 64); //~ overflow-mode: type bf16 is NaN
}

CASE(half_arithmetic_overflows)
{
    if (!faulty) AscendCUtils::SetOverflow(0);
    Ln(GetSlot<half>(1), FillSlot<half>(0), 64); //~ overflow-mode: type f16 is -inf
}

CASE(half_sum_overflows)
{
    Duplicate(GetSlot<half>(0), half(faulty ? 1024 : 256), 128);
    SyncAllPipes();
    WholeReduceSum(GetSlot<half>(1), GetSlot<half>(0), 128, 1, 1, 1, 8); //~ overflow-mode: type f16 is inf
}

CASE(overflow_in_undefined_elements)
{
    if (faulty) FillSlot(0);
    Ln(GetSlot<half>(1), GetSlot<half>(0), 64); //~ overflow-mode: type f16 is -inf
}

CASE(overflow_mode_is_per_core)
{
    if (!faulty || GetBlockIdx() == 0) AscendCUtils::SetOverflow(1);
    Ln(GetSlot<half>(1), FillSlot<half>(0), 64); //~ overflow-mode: on core 1
}
