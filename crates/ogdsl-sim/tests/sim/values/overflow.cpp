// Each case runs in the overflow mode that w holds.

CASE(overflow_in_casts)
{
    AscendCUtils::SetOverflow(int(gm.w.GetValue(0)));
    Cast(GetSlot<half>(1), LoadSlot(0, gm.x), RoundMode::CAST_RINT, 8);
    Cast(GetSlot<bfloat16_t>(2), GetSlot(0), RoundMode::CAST_RINT, 8);
    SyncAllPipes();
    Cast(GetSlot(3), GetSlot<half>(1), RoundMode::CAST_NONE, 8);
    Cast(GetSlot(3)[8], GetSlot<bfloat16_t>(2), RoundMode::CAST_NONE, 8);
    StoreResult(gm, GetSlot(3), 16);
}

CASE(overflow_in_axpy)
{
    AscendCUtils::SetOverflow(int(gm.w.GetValue(0)));
    Duplicate(GetSlot<half>(1), half(-65504), 16);
    Axpy(GetSlot<half>(1), LoadSlot<half>(0, gm.x), half(2), 4);
    StoreResult(gm, GetSlot<half>(1), 4);
}

CASE(overflow_in_sums)
{
    AscendCUtils::SetOverflow(int(gm.w.GetValue(0)));
    FillSlot(1);
    WholeReduceSum(GetSlot<half>(1), LoadSlot<half>(0, gm.x), 4, 1, 1, 1, 8);
    StoreResult(gm, GetSlot<half>(1), 2);
}
