// Stands for the native runtime, whose layouts `fix` reads by these names.
struct ExInfo {
    void *m_pPrevExInfo, *m_exception;
    unsigned char m_kind;
};

struct RuntimeThreadLocals {
    ExInfo *m_pExInfoStackHead;
    void *m_pvHijackedReturnAddress, *m_pThreadLocalStatics;
};

__attribute__((used)) __thread RuntimeThreadLocals tls_CurrentThread;

namespace runtime
{
int weigh(int kind);

static inline int total(const ExInfo *info)
{
    int sum = 0;
    for (; info; info = static_cast<ExInfo *>(info->m_pPrevExInfo))
        sum += weigh(info->m_kind);
    return sum;
}

int dropped_by_the_linker(ExInfo *info)
{
    return total(info) + 1;
}
} // namespace runtime

extern "C" int kept(int scale)
{
    return runtime::total(tls_CurrentThread.m_pExInfoStackHead) * scale;
}
