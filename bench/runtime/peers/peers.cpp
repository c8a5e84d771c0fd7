// The runtime's benchmarks in oneTBB (-DTBB) or OpenMP. Usage: peers THREADS. Prints nanoseconds as JSON.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>
#ifdef TBB
#include <oneapi/tbb.h>
#else
#include <omp.h>
#include <parallel/algorithm>
#endif

constexpr int FIBONACCI = 27, SPAWNS = 317810, ADDITIONS = 4096, SORTED = 2000000, FORKS = 100;
// Forks are timed in many short rounds, so that some have both cores to themselves.
constexpr int ROUNDS = 9, FORK_ROUNDS = 2000;
alignas(64) static float a[ADDITIONS], b[ADDITIONS];
static std::atomic<long> arrivals;

template <class Work> double fastest(int calls, Work work, int rounds = ROUNDS) {
  double best = 1e300;
  for (int round = 0; round < rounds; round++) {
    auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; call++) work();
    best = std::min(best, std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
  }
  return best / calls;
}

static void add(int from, int to) {
  for (int i = from; i < to; i++) a[i] += b[i];
}

static void meet() {
  for (long pair = arrivals++ / 2; arrivals < 2 * pair + 2;) {}
}

#ifdef TBB
static long fibonacci(int n) {
  if (n < 2) return n;
  long left;
  tbb::task_group group;
  group.run([&] { left = fibonacci(n - 1); });
  long right = fibonacci(n - 2);
  group.wait();
  return left + right;
}

static long root() { return fibonacci(FIBONACCI); }
static void forkAdd() { tbb::parallel_for(tbb::blocked_range<int>(0, ADDITIONS), [](auto r) { add(r.begin(), r.end()); }); }
static void forkMeet() { tbb::parallel_invoke(meet, meet); }
static void sort(std::vector<double> &v) { tbb::parallel_sort(v); }
#else
static long fibonacci(int n) {
  if (n < 2) return n;
  long left;
#pragma omp task shared(left)
  left = fibonacci(n - 1);
  long right = fibonacci(n - 2);
#pragma omp taskwait
  return left + right;
}

static long root() {
  long result;
#pragma omp parallel
#pragma omp single
  result = fibonacci(FIBONACCI);
  return result;
}

static void forkAdd() {
#pragma omp parallel for
  for (int i = 0; i < ADDITIONS; i++) a[i] += b[i];
}

static void forkMeet() {
#pragma omp parallel num_threads(2)
  meet();
}

static void sort(std::vector<double> &v) { __gnu_parallel::sort(v.begin(), v.end()); }
#endif

int main(int, char **argv) {
#ifdef TBB
  tbb::global_control limit(tbb::global_control::max_allowed_parallelism, atoi(argv[1]));
#else
  omp_set_num_threads(atoi(argv[1]));
#endif
  std::vector<double> values(SORTED), copy;
  std::mt19937 random;
  for (double &value : values) value = random() / 4294967296.0;

  double task = fastest(1, [] { if (root() != 196418) abort(); }) / SPAWNS;
  double additions = fastest(FORKS, forkAdd, FORK_ROUNDS);
  double meeting = fastest(FORKS, forkMeet, FORK_ROUNDS);
  double sorting = fastest(1, [&] { sort(copy = values); });
  printf("{\"task\": %g, \"additions\": %g, \"meeting\": %g, \"sort\": %g}\n", task, additions, meeting, sorting);
}
