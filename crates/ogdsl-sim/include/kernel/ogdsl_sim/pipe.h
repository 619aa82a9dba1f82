// TPipe, its queues and buffers, and flags and barriers.
#pragma once

#include "ogdsl_sim/tensor.h"

namespace ogdsl_sim {
inline uint64_t SendEventRequest(CallSite site, const char* name, Call call, AscendC::HardEvent event, int32_t id = 0)
{
    return SendRequest(site, name, call, static_cast<int>(event) / 4, static_cast<int>(event) % 4, id);
}
} // namespace ogdsl_sim

namespace AscendC {
template <pipe_t pipe>
void PipeBarrier(OGDSL_SITE)
{
    ogdsl_sim::SendRequest(site, __func__, ogdsl_sim::Call::Barrier, pipe);
}
template <HardEvent event>
void SetFlag(int32_t id, OGDSL_SITE)
{
    ogdsl_sim::SendEventRequest(site, __func__, ogdsl_sim::Call::SetFlag, event, id);
}
template <HardEvent event>
void WaitFlag(int32_t id, OGDSL_SITE)
{
    ogdsl_sim::SendEventRequest(site, __func__, ogdsl_sim::Call::WaitFlag, event, id);
}

template <TPosition source, TPosition target, int32_t depth>
class TQueBind {
    static_assert(depth > 0, "queues of depth 0 are not modelled");
    static constexpr bool loads = source == TPosition::GM && target == TPosition::VECIN;
    static constexpr bool stores = source == TPosition::VECOUT && target == TPosition::GM;
    static constexpr bool copies = source == TPosition::VECIN && target == TPosition::VECOUT;
    static_assert(loads || stores || copies, "only VECIN and VECOUT queues are modelled");

public:
    template <typename T>
    LocalTensor<T> AllocTensor(OGDSL_SITE)
    {
        return LocalTensor<T>(SendQueueRequest(site, __func__, ogdsl_sim::Call::AllocTensor));
    }
    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor, OGDSL_SITE)
    {
        return SendQueueRequest(site, __func__, ogdsl_sim::Call::EnQue, tensor.handle_), true;
    }
    template <typename T>
    LocalTensor<T> DeQue(OGDSL_SITE)
    {
        return LocalTensor<T>(SendQueueRequest(site, __func__, ogdsl_sim::Call::DeQue));
    }
    template <typename T>
    void FreeTensor(LocalTensor<T>& tensor, OGDSL_SITE)
    {
        SendQueueRequest(site, __func__, ogdsl_sim::Call::FreeTensor, tensor.handle_);
    }
    int32_t GetTensorCountInQue(OGDSL_SITE)
    {
        return ogdsl_sim::SendRequest(site, __func__, ogdsl_sim::Call::QueueLength, id_);
    }
    bool HasTensorInQue(OGDSL_SITE) { return GetTensorCountInQue(site) > 0; }
    bool VacantInQue(OGDSL_SITE) { return GetTensorCountInQue(site) < depth; }
    bool HasIdleBuffer(OGDSL_SITE)
    {
        return ogdsl_sim::SendRequest(site, __func__, ogdsl_sim::Call::IdleBuffers, id_) > 0;
    }

private:
    friend class TPipe;
    static constexpr pipe_t producerPipe = stores ? PIPE_V : PIPE_MTE2, consumerPipe = loads ? PIPE_V : PIPE_MTE3;

    ogdsl_sim::TensorHandle SendQueueRequest(ogdsl_sim::CallSite site, const char* name, ogdsl_sim::Call call,
                                             ogdsl_sim::TensorHandle tensor = {})
    {
        return ogdsl_sim::SendRequest(site, name, call, tensor, id_), tensor;
    }

    int64_t id_ = 0;
};

template <TPosition position, int32_t depth>
class TQue : public TQueBind<position == TPosition::VECIN ? TPosition::GM : position,
                             position == TPosition::VECIN ? position : TPosition::GM, depth> {};

template <TPosition = TPosition::LCM>
class TBuf {
public:
    template <typename T>
    LocalTensor<T> Get()
    {
        return LocalTensor<T>(handle_);
    }
    template <typename T>
    LocalTensor<T> Get(uint32_t size, OGDSL_SITE)
    {
        return GetWithOffset<T>(size, 0, site);
    }
    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bytes, OGDSL_SITE)
    {
        return LocalTensor<T>(ogdsl_sim::ResizeTensor(ogdsl_sim::AddOffset(handle_, bytes), size * sizeof(T), site));
    }

private:
    friend class TPipe;
    ogdsl_sim::TensorHandle handle_{};
};

class TPipe;
} // namespace AscendC

namespace ogdsl_sim {
inline AscendC::TPipe* livePipe;
} // namespace ogdsl_sim

inline AscendC::TPipe* GetTPipePtr(OGDSL_SITE)
{
    if (!ogdsl_sim::livePipe) ogdsl_sim::RejectCall("GetTPipePtr is called without a live TPipe", site);
    return ogdsl_sim::livePipe;
}

namespace AscendC {
class TPipe {
public:
    TPipe(OGDSL_SITE) : site_(site) { Init(site); }
    TPipe(const TPipe&) = delete;
    ~TPipe()
    {
        if (ogdsl_sim::livePipe == this) Destroy(site_);
    }
    void Init(OGDSL_SITE)
    {
        ogdsl_sim::SendRequest(site, "TPipe", ogdsl_sim::Call::CreatePipe), ogdsl_sim::livePipe = this;
    }
    void Destroy(OGDSL_SITE)
    {
        ogdsl_sim::SendRequest(site, "~TPipe", ogdsl_sim::Call::DestroyPipe), ogdsl_sim::livePipe = nullptr;
    }
    void Reset(OGDSL_SITE) { Destroy(site), Init(site); }

    template <TPosition source, TPosition target, int32_t depth>
    bool InitBuffer(TQueBind<source, target, depth>& queue, int32_t count, uint32_t bytes, OGDSL_SITE)
    {
        queue.id_ = ogdsl_sim::SendRequest(site, __func__, ogdsl_sim::Call::InitQueue, queue.producerPipe,
                                           queue.consumerPipe, depth, count, bytes);
        return true;
    }
    template <TPosition position>
    bool InitBuffer(TBuf<position>& buffer, uint32_t bytes, OGDSL_SITE)
    {
        return ogdsl_sim::SendRequest(site, __func__, ogdsl_sim::Call::InitBuffer, buffer.handle_, bytes), true;
    }

    TEventID FetchEventID(HardEvent event, OGDSL_SITE)
    {
        return ogdsl_sim::SendEventRequest(site, __func__, ogdsl_sim::Call::FetchEvent, event);
    }
    template <HardEvent event>
    TEventID FetchEventID(OGDSL_SITE)
    {
        return FetchEventID(event, site);
    }
    template <HardEvent event>
    TEventID AllocEventID(OGDSL_SITE)
    {
        return ogdsl_sim::SendEventRequest(site, __func__, ogdsl_sim::Call::AllocEvent, event);
    }
    template <HardEvent event>
    void ReleaseEventID(TEventID id, OGDSL_SITE)
    {
        ogdsl_sim::SendEventRequest(site, __func__, ogdsl_sim::Call::ReleaseEvent, event, id);
    }

private:
    ogdsl_sim::CallSite site_;
};

template <typename T, TPosition>
bool PopStackBuffer(LocalTensor<T>& tensor, OGDSL_SITE)
{
    return ogdsl_sim::SendRequest(site, __func__, ogdsl_sim::Call::PopStack, tensor.handle_), true;
}
} // namespace AscendC
