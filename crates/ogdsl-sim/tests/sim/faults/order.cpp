// Races and flags.

CASE(vector_raw)
{
    Duplicate(GetSlot(0), 1.0f, 64);
    if (!faulty) PipeBarrier<PIPE_V>();
    Abs(GetSlot(1), GetSlot(0), 64); //~ race: PipeBarrier<PIPE_V>
}

CASE(vector_war)
{
    Abs(GetSlot(1), FillSlot(0), 64);
    if (!faulty) PipeBarrier<PIPE_V>();
    Duplicate(GetSlot(0), 1.0f, 64); //~ race: which pipe V reads
}

CASE(vector_war_in_place)
{
    Abs(GetSlot(1), FillSlot(0), 64);
    if (!faulty) PipeBarrier<PIPE_V>();
    Abs(GetSlot(0), GetSlot(0), 64); //~ race: which pipe V reads
}

CASE(vector_waw)
{
    Duplicate(GetSlot(0), 1.0f, 64);
    Duplicate(GetSlot(0)[faulty ? 56 : 64], 2.0f, 64); //~ race: which pipe V writes
}

CASE(flag_is_no_barrier)
{
    Duplicate(GetSlot(0), 1.0f, 64);
    faulty ? SetAndWaitFlag<HardEvent::V_MTE3>() : SetAndWaitFlag<HardEvent::V_S>();
    Abs(GetSlot(1), GetSlot(0), 64); //~ race: PipeBarrier<PIPE_V>
}

CASE(vector_after_load)
{
    DataCopy(GetSlot(0), gm.x, 64);
    if (!faulty) SetAndWaitFlag<HardEvent::MTE2_V>();
    Abs(GetSlot(1), GetSlot(0), 64); //~ race: MTE2_V
}

CASE(flag_set_too_early)
{
    if (faulty) SetFlag<HardEvent::MTE2_V>(EVENT_ID1);
    DataCopy(GetSlot(0), gm.x, 64);
    if (!faulty) SetFlag<HardEvent::MTE2_V>(EVENT_ID1);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID1);
    Abs(GetSlot(1), GetSlot(0), 64); //~ race: MTE2_V
}

CASE(load_after_vector)
{
    Abs(GetSlot(1), FillSlot(0), 64);
    if (!faulty) SetAndWaitFlag<HardEvent::V_MTE2>();
    DataCopy(GetSlot(0), gm.x, 64); //~ race: V_MTE2
}

CASE(store_after_vector)
{
    Duplicate(GetSlot(0), 1.0f, 64);
    if (!faulty) SetAndWaitFlag<HardEvent::V_MTE3>();
    DataCopy(gm.y, GetSlot(0), 64); //~ race: V_MTE3
}

CASE(vector_after_store)
{
    DataCopy(gm.y, FillSlot(0), 64);
    if (!faulty) SetAndWaitFlag<HardEvent::MTE3_V>();
    Duplicate(GetSlot(0), 1.0f, 64); //~ race: MTE3_V
}

CASE(load_over_padding)
{
    DataCopyPad(GetSlot(0), gm.x, DataCopyExtParams(1, 36, 0, 0, 0), {});
    if (!faulty) PipeBarrier<PIPE_MTE2>();
    DataCopy(GetSlot(0)[8], gm.x, 16); //~ race: PipeBarrier<PIPE_MTE2>
}

CASE(store_over_store)
{
    DataCopy(gm.y, FillSlot(0), 64);
    if (!faulty) PipeBarrier<PIPE_MTE3>();
    DataCopy(gm.y[56], GetSlot(0), 64); //~ race: PipeBarrier<PIPE_MTE3>
}

CASE(in_place_store_overtakes_load)
{
    FillSlot(1);
    DataCopy(GetSlot(0), gm.y, 64);
    if (!faulty) SetAndWaitFlag<HardEvent::MTE2_MTE3>();
    DataCopy(gm.y, GetSlot(1), 64); //~ race: of `y`
}

CASE(load_overtakes_store)
{
    DataCopy(gm.y, FillSlot(0), 64);
    if (!faulty) SetAndWaitFlag<HardEvent::MTE3_MTE2>();
    DataCopy(GetSlot(1), gm.y, 64); //~ race: MTE3_MTE2
}

CASE(scalar_after_vector)
{
    Duplicate(GetSlot(0), 1.0f, 64);
    if (!faulty) SetAndWaitFlag<HardEvent::V_S>();
    GetSlot(0).GetValue(3); //~ race: V_S
}

CASE(vector_after_scalar)
{
    GetSlot(0).SetValue(0, 1.0f);
    if (!faulty) SetAndWaitFlag<HardEvent::S_V>();
    Abs(GetSlot(1), GetSlot(0), 1); //~ race: S_V
}

CASE(index_after_vector)
{
    Abs(GetSlot(1), FillSlot(0), 64);
    faulty ? PipeBarrier<PIPE_V>() : SetAndWaitFlag<HardEvent::V_S>();
    CreateVecIndex(GetSlot(0), 0.0f, 64); //~ race: V_S
}

CASE(store_from_an_input_queue)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 1, 256);
    auto tensor = queue.AllocTensor<float>();
    DataCopy(tensor, gm.x, 64);
    queue.EnQue(tensor);
    queue.DeQue<float>();
    if (!faulty) SetAndWaitFlag<HardEvent::MTE2_MTE3>();
    DataCopy(gm.y, tensor, 64); //~ race: MTE2_MTE3
    queue.FreeTensor(tensor);
}

CASE(scalar_after_dequeue)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 1, 256);
    auto tensor = queue.AllocTensor<float>();
    DataCopy(tensor, gm.x, 64);
    queue.EnQue(tensor);
    queue.DeQue<float>();
    if (!faulty) SetAndWaitFlag<HardEvent::MTE2_S>();
    tensor.GetValue(0); //~ race: MTE2_S
    queue.FreeTensor(tensor);
}

CASE(load_past_the_scalar_cache)
{
    gm.y.SetValue(0, 1.0f);
    SyncAllPipes();
    DataCopy(GetSlot(0), gm.y[faulty ? 0 : 16], 64); //~ race: the scalar cache
}

CASE(scalar_reads_a_stale_line)
{
    gm.y.GetValue(faulty ? 0 : 16);
    DataCopy(gm.y[8], FillSlot(0), 8);
    SyncAllPipes();
    gm.y.GetValue(8); //~ race: the scalar cache
}

CASE(wait_without_set)
{
    if (!faulty) SetFlag<HardEvent::V_S>(EVENT_ID0);
    WaitFlag<HardEvent::V_S>(EVENT_ID0); //~ flag: would hang
}

CASE(set_without_wait)
{
    SetFlag<HardEvent::V_S>(EVENT_ID0); //~ flag: never awaited
    if (!faulty) WaitFlag<HardEvent::V_S>(EVENT_ID0);
}

CASE(set_twice)
{
    SetFlag<HardEvent::V_S>(EVENT_ID0);
    SetFlag<HardEvent::V_S>(faulty ? EVENT_ID0 : EVENT_ID1); //~ flag: still set
    WaitFlag<HardEvent::V_S>(EVENT_ID0);
    WaitFlag<HardEvent::V_S>(EVENT_ID1);
}

CASE(reserved_event)
{
    SetFlag<HardEvent::V_S>(faulty ? EVENT_ID6 : EVENT_ID5); //~ flag: reserved
    WaitFlag<HardEvent::V_S>(EVENT_ID5);
}

CASE(ninth_event)
{
    TPipe pipe;
    for (int i = 0; i < 8 + faulty; ++i) pipe.AllocEventID<HardEvent::V_S>(); //~ flag: all 8 events
}

CASE(cores_write_one_byte)
{
    DataCopy(gm.y[GetBlockIdx() * (faulty ? 63 : 64)], FillSlot(0), 64); //~ core-conflict: core 0 writes too
}

CASE(core_reads_what_another_writes)
{
    DataCopy(GetSlot(0), gm.y[faulty ? 0 : GetBlockIdx() * 64], 64); //~ core-conflict: where core 0 writes
    SyncAllPipes();
    DataCopy(gm.y[GetBlockIdx() * 64], GetSlot(0), 64);
}

CASE(core_writes_what_another_reads)
{
    if (GetBlockIdx() == 0) return DataCopy(GetSlot(0), gm.y, 64);
    DataCopy(gm.y[faulty ? 63 : 64], FillSlot(0), 64); //~ core-conflict: where another core reads
}

CASE(cores_share_a_cache_line)
{
    gm.y.SetValue(GetBlockIdx() * (faulty ? 8 : 16), 1.0f); //~ core-conflict: 64 B line
}

CASE(scalar_store_after_its_flag)
{
    for (int lane = 0; lane < 8; ++lane) {
        if (faulty && lane == 7) SetAndWaitFlag<HardEvent::S_V>();
        GetSlot(0).SetValue(lane, 1.0f);
    }
    if (!faulty) SetAndWaitFlag<HardEvent::S_V>();
    Abs(GetSlot(1), GetSlot(0), 8); //~ race: S_V
}
