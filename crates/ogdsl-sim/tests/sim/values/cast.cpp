// Casts of x, in the mode that w holds.

CASE(cast_whole)
{
    Cast(GetSlot<float>(2), LoadSlot<float>(0, gm.x), RoundMode(int(gm.w.GetValue(0))), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(cast_i32)
{
    Cast(GetSlot<int32_t>(2), LoadSlot<float>(0, gm.x), RoundMode(int(gm.w.GetValue(0))), 256);
    StoreResult(gm, GetSlot<int32_t>(2), 256);
}

CASE(cast_half)
{
    AscendCUtils::SetOverflow(1);
    Cast(GetSlot<half>(2), LoadSlot<float>(0, gm.x), RoundMode(int(gm.w.GetValue(0))), 256);
    StoreResult(gm, GetSlot<half>(2), 256);
}

CASE(cast_from_i64)
{
    Cast(GetSlot<float>(2), LoadSlot<int64_t>(0, gm.x), RoundMode(int(gm.w.GetValue(0))), 128);
    StoreResult(gm, GetSlot<float>(2), 128);
}
