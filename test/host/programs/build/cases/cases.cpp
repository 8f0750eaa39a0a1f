// Ordinary programs, one for each name in ordinary.test.js.
#include <bits/stdc++.h>
#include <ext/pb_ds/assoc_container.hpp>
#include <sys/socket.h>
#include <unistd.h>
using namespace std;

long depth(long n) { return n == 0 ? 0 : depth(n - 1) * 3 % 1000003 + n; }
int all[10000000];

int main(int count, char** args) {
  string name = args[1], line;
  if (name == "hello") cout << "hello\n";
  if (name == "args") for (int i = 1; i < count; i++) cout << args[i] << '|';
  if (name == "env") puts(getenv("GREETING"));
  if (name == "unicode") getline(cin, line), cout << line << line.size() << " é€\n";
  if (name == "large-input") { ios::sync_with_stdio(false); long n, sum = 0; while (cin >> n) sum += n; cout << sum; }
  if (name == "large-output") for (int i = 0; i < 200000; i++) printf("%d\n", i);
  if (name == "echo") { ios::sync_with_stdio(false); cout << cin.rdbuf(); }
  if (name == "no-input") cout << scanf("%d", all);
  if (name == "crlf-input") while (getline(cin, line)) cout << line.size() << ' ';
  if (name == "stderr") cout << "out\n", cerr << "err\n";
  if (name == "exit-code") cout << "leaving\n", exit(3);
  if (name == "uncaught") cout << "before" << endl, throw runtime_error("boom");
  if (name == "crash") cout << "before" << endl, *(volatile int*)(long)count = 1;
  if (name == "caught") try { stoi("x"); } catch (const exception& error) { cout << error.what(); }
  if (name == "recursion") cout << depth(25000 * count);
  if (name == "threads") {
    atomic<long> sum;
    vector<thread> threads;
    for (int i = 0; i < 8; i++) threads.emplace_back([&, i] { sum += depth(i * 1000); });
    for (auto& each : threads) each.join();
    cout << sum;
  }
  if (name == "sort") { for (int i = 0; i < 100000; i++) all[i] = i * 7919 % 100003; sort(all, all + 100000); cout << all[500]; }
  if (name == "map") { map<char, int> counts; for (char c : name + name) counts[c]++; for (auto [c, n] : counts) cout << c << n; }
  if (name == "integers") cout << (long)(((__int128)count << 100) % 1000000007) << ' ' << gcd(84, 36);
  if (name == "floats") cout << fixed << setprecision(15) << sqrtl(count) << ' ' << 0.1 + 0.2;
  if (name == "text") { istringstream in("a 1 b 22"); for (int n; in >> line >> n;) cout << line << n * 2; }
  if (name == "date") { time_t when = 1000000000; cout << put_time(gmtime(&when), "%F %T"); }
  if (name == "random") cout << mt19937(7)() << ' ' << (random_device()() >= random_device::min());
  if (name == "library") { __gnu_pbds::gp_hash_table<int, int> table; table[7] = 1; cout << table.size() << bitset<8>(count); }
  if (name == "files") { ofstream("note.txt") << "kept"; cout << ifstream("note.txt").rdbuf(); }
  if (name == "temporary-file") cout << fputc('x', tmpfile());
  if (name == "subprocess") cout << system("echo child; exit 2");
  if (name == "sleep") this_thread::sleep_for(20ms), puts("woke");
  if (name == "loopback") { socketpair(AF_UNIX, SOCK_STREAM, 0, all); cout << write(all[0], "*", 1) << read(all[1], all + 2, 1) << all[2]; }
  if (name == "large-array") fill(begin(all), end(all), count), cout << accumulate(begin(all), end(all), 0L);
  if (name == "at-exit") atexit([] { puts("last"); }), puts("first");
}
