// A library whose functions have a mangled name, or several names.
#include <unistd.h>

extern "C" void __doze()
{
    for (;;)
        pause();
}

// Of these, a stack should show the global name without underscores.
extern "C" void a_weak_doze() __attribute__((weak, alias("__doze")));
extern "C" void doze() __attribute__((alias("__doze")));

namespace shop
{
template <typename Coin> struct Till {
    static void wait(Coin, const char *)
    {
        __doze();
    }
};
} // namespace shop

extern "C" void helper_wait()
{
    shop::Till<int>::wait(1, "");
}
