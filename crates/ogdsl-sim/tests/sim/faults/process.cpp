// Kernels that crash, or never end.

CASE(raw_pointer)
{
    PipeBarrier<PIPE_V>(); //~ crash: raw pointer
    if (faulty) *reinterpret_cast<volatile float*>(gm.y.GetPhyAddr()) = 1.0f;
}

CASE(loop_without_calls)
{
    PipeBarrier<PIPE_V>(); //~ hang: no progress
    for (volatile bool again = faulty; again;) {}
}

CASE(loop_with_calls)
{
    while (faulty) PipeBarrier<PIPE_V>(); //~ hang: no progress
}
