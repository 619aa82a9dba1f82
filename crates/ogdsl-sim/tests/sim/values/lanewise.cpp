// Each case computes y from x and w; values.rs has the expected results.

CASE(add_floats)
{
    Add(GetSlot(2), LoadSlot(0, gm.x), LoadSlot(1, gm.w), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(sub_floats)
{
    Sub(GetSlot(2), LoadSlot(0, gm.x), LoadSlot(1, gm.w), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(mul_floats)
{
    Mul(GetSlot(2), LoadSlot(0, gm.x), LoadSlot(1, gm.w), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(div_floats)
{
    Div(GetSlot(2), LoadSlot(0, gm.x), LoadSlot(1, gm.w), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(max_floats)
{
    Max(GetSlot(2), LoadSlot(0, gm.x), LoadSlot(1, gm.w), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(min_floats)
{
    Min(GetSlot(2), LoadSlot(0, gm.x), LoadSlot(1, gm.w), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(abs_floats)
{
    Abs(GetSlot(2), LoadSlot(0, gm.x), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(exp_floats)
{
    Exp(GetSlot(2), LoadSlot(0, gm.x), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(ln_floats)
{
    Ln(GetSlot(2), LoadSlot(0, gm.x), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(sqrt_floats)
{
    Sqrt(GetSlot(2), LoadSlot(0, gm.x), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(relu_floats)
{
    Relu(GetSlot(2), LoadSlot(0, gm.x), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(reciprocal_floats)
{
    Reciprocal(GetSlot(2), LoadSlot(0, gm.x), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(axpy_floats)
{
    Axpy(LoadSlot(2, gm.w), LoadSlot(0, gm.x), 1.1f, 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(fused_floats)
{
    FusedMulAdd(LoadSlot(2, gm.w), LoadSlot(0, gm.x), GetSlot(0), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(mul_halves)
{
    Muls(GetSlot<half>(2), LoadSlot<half>(0, gm.x), half(0.1f), 512);
    StoreResult(gm, GetSlot<half>(2), 512);
}

CASE(mul_integers)
{
    Mul(GetSlot<int32_t>(2), LoadSlot<int32_t>(0, gm.x), LoadSlot<int32_t>(1, gm.w), 256);
    StoreResult(gm, GetSlot<int32_t>(2), 256);
}

CASE(shift_right)
{
    ShiftRight(GetSlot<int32_t>(2), LoadSlot<int32_t>(0, gm.x), 7, 256);
    StoreResult(gm, GetSlot<int32_t>(2), 256);
}

CASE(shift_left)
{
    ShiftLeft(GetSlot<uint32_t>(2), LoadSlot<uint32_t>(0, gm.x), 7u, 256);
    StoreResult(gm, GetSlot<uint32_t>(2), 256);
}

CASE(select_not_equal)
{
    Compare(GetSlot<uint8_t>(3), LoadSlot(0, gm.x), LoadSlot(1, gm.w), CMPMODE::NE, 256);
    SyncAllPipes();
    Select(GetSlot(2), GetSlot<uint8_t>(3), GetSlot(1), 7.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(scalar_halves)
{
    LoadSlot(0, gm.x);
    for (int i = 0; i < 256; ++i) GetSlot(2).SetValue(i, half(GetSlot(0).GetValue(i)));
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(sin_high_level_api)
{
    Sin(GetSlot(2), LoadSlot(0, gm.x), LocalTensor<uint8_t>(TPosition::VECCALC, 32768, 1152), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(cos_high_level_api)
{
    Cos(GetSlot(2), LoadSlot(0, gm.x), LocalTensor<uint8_t>(TPosition::VECCALC, 32768, 1152), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(tanh_high_level_api)
{
    Tanh(GetSlot(2), LoadSlot(0, gm.x), LocalTensor<uint8_t>(TPosition::VECCALC, 32768, 1152), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(erf_high_level_api)
{
    Erf(GetSlot(2), LoadSlot(0, gm.x), LocalTensor<uint8_t>(TPosition::VECCALC, 32768, 1152), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(sigmoid_high_level_api)
{
    Sigmoid(GetSlot(2), LoadSlot(0, gm.x), LocalTensor<uint8_t>(TPosition::VECCALC, 32768, 1152), 256);
    StoreResult(gm, GetSlot<float>(2), 256);
}

CASE(div_halves)
{
    Div(GetSlot<half>(2), LoadSlot<half>(0, gm.x), LoadSlot<half>(1, gm.w), 256);
    StoreResult(gm, GetSlot<half>(2), 256);
}
