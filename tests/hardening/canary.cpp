// One fault for each sanitizer. .ci/sanitize builds and loads this as it does the core, and goes no
// further unless each fault is reported.
#include <climits>
#include <thread>

extern "C" {

[[gnu::visibility("default")]] int overrun(int count) {
    int* numbers = new int[count]{};
    const int beyond = numbers[count];
    delete[] numbers;
    return beyond;
}

[[gnu::visibility("default")]] int overflow(int amount) {
    const int sum = INT_MAX + amount;
    return sum;
}

[[gnu::visibility("default")]] int race(int count) {
    std::thread first([&] { ++count; }), second([&] { ++count; });
    first.join(), second.join();
    return count;
}
}
