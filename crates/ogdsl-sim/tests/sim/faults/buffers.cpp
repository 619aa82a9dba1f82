// TPipe, its buffers and its queues.

CASE(no_init_buffer)
{
    TPipe pipe;
    TBuf<> buffer;
    if (!faulty) pipe.InitBuffer(buffer, 256);
    Duplicate(buffer.Get<float>(), 1.0f, 64); //~ buffer: no InitBuffer
}

CASE(queue_without_init_buffer)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    if (!faulty) pipe.InitBuffer(queue, 1, 256);
    auto tensor = queue.AllocTensor<float>(); //~ buffer: no InitBuffer
    queue.FreeTensor(tensor);
}

CASE(two_pipes)
{
    TPipe first;
    if (!faulty) first.Destroy();
    TPipe second; //~ buffer: still exists
}

CASE(use_after_free)
{
    TPipe pipe;
    TQue<TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 2, 256);
    auto tensor = queue.AllocTensor<float>();
    if (faulty) queue.FreeTensor(tensor);
    Duplicate(tensor, 1.0f, 64); //~ buffer: after it was freed
    queue.FreeTensor(tensor);
}

CASE(read_after_the_next_allocation)
{
    TPipe pipe;
    TQue<TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, 256);
    auto first = queue.AllocTensor<float>();
    queue.FreeTensor(first);
    auto second = queue.AllocTensor<float>();
    Abs(GetSlot(1), faulty ? first : second, 64); //~ buffer: allocated again
    queue.FreeTensor(second);
}

CASE(read_of_no_memory)
{
    Abs(GetSlot(1), faulty ? LocalTensor<float>() : FillSlot(0), 64); //~ buffer: has no memory
}

CASE(use_while_queued)
{
    TPipe pipe;
    TQue<TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 2, 256);
    auto tensor = queue.AllocTensor<float>();
    queue.EnQue(tensor);
    if (!faulty) queue.DeQue<float>();
    Duplicate(tensor, 1.0f, 64); //~ buffer: while in its queue
    queue.FreeTensor(tensor);
}

CASE(double_free)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 2, 256);
    auto tensor = queue.AllocTensor<float>();
    queue.FreeTensor(tensor);
    if (faulty) queue.FreeTensor(tensor); //~ buffer: after it was freed
}

CASE(leak)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 2, 256);
    auto tensor = queue.AllocTensor<float>(); //~ leak: never freed
    if (!faulty) queue.FreeTensor(tensor);
}

CASE(left_in_its_queue)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 2, 256);
    auto tensor = queue.AllocTensor<float>();
    queue.EnQue(tensor); //~ leak: never dequeued
    if (faulty) return;
    queue.DeQue<float>();
    queue.FreeTensor(tensor);
}

CASE(other_queues_tensor)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 2, 256);
    TQue<TPosition::VECOUT, 1> other;
    pipe.InitBuffer(other, 1, 256);
    auto tensor = queue.AllocTensor<float>();
    if (faulty) other.EnQue(tensor); //~ buffer: does not belong
    queue.FreeTensor(tensor);
}

CASE(no_free_buffer)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 2, 256);
    auto first = queue.AllocTensor<float>(), second = queue.AllocTensor<float>();
    if (!faulty) queue.FreeTensor(first);
    first = queue.AllocTensor<float>(); //~ buffer: wait forever
    queue.FreeTensor(first);
    queue.FreeTensor(second);
}

CASE(full_queue)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 2, 256);
    auto first = queue.AllocTensor<float>(), second = queue.AllocTensor<float>();
    queue.EnQue(first);
    if (!faulty) queue.DeQue<float>();
    queue.EnQue(second); //~ buffer: full
    queue.DeQue<float>();
    queue.FreeTensor(first);
    queue.FreeTensor(second);
}

CASE(empty_queue)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 2, 256);
    auto tensor = queue.AllocTensor<float>();
    if (!faulty) queue.EnQue(tensor);
    queue.DeQue<float>(); //~ buffer: empty
    queue.FreeTensor(tensor);
}

CASE(nine_input_buffers)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 2, 256);
    TQue<TPosition::VECIN, 1> more;
    pipe.InitBuffer(more, 6 + faulty, 256); //~ flag: 9 buffers
}

CASE(past_usable_ub)
{
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 188160 + faulty); //~ capacity: 188160
}

CASE(too_many_buffers)
{
    TPipe pipe;
    TBuf<> buffer;
    for (int i = 0; i < 64 + faulty; ++i) pipe.InitBuffer(buffer, 32); //~ capacity: 64 buffers
}

CASE(two_outputs_in_one_allocation)
{
    TPipe pipe;
    TQue<TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 2, 256);
    auto tensor = queue.AllocTensor<float>();
    Duplicate(tensor, 1.0f, 64);
    queue.EnQue(tensor);
    queue.DeQue<float>();
    DataCopy(gm.y, tensor, 32);
    DataCopy((faulty ? gm.z : gm.y)[32], tensor[32], 32); //~ shared-allocation: `z` and `y`
    queue.FreeTensor(tensor);
}

CASE(stale_allocation)
{
    TPipe pipe;
    TQue<TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 2, 256);
    for (int round = 0; round < 3; ++round) {
        auto tensor = queue.AllocTensor<float>();
        Duplicate(tensor, 1.0f, faulty && round == 2 ? 63 : 64);
        queue.EnQue(tensor);
        queue.DeQue<float>();
        DataCopy(gm.y[64 * round], tensor, 64); //~ undefined: reaches `y`
        queue.FreeTensor(tensor);
    }
}
