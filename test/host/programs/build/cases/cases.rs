// Ordinary programs, one for each name in ordinary.test.js.
use std::collections::{BTreeMap, BinaryHeap, HashSet};
use std::io::{self, BufRead, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, UNIX_EPOCH};
use std::{env, fs, process, thread};

fn depth(n: u64) -> u64 { if n == 0 { 0 } else { depth(n - 1) * 3 % 1_000_003 + n } }

fn input() -> String { let mut text = String::new(); io::stdin().read_to_string(&mut text).unwrap(); text }

struct Last;
impl Drop for Last { fn drop(&mut self) { println!("last") } }

fn main() -> io::Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    match args[0].as_str() {
        "hello" => println!("hello"),
        "args" => println!("{}", args.join("|")),
        "env" => println!("{:?}", env::var("GREETING")),
        "unicode" => println!("{} é€", input().to_uppercase()),
        "large-input" => println!("{}", input().split_whitespace().map(|n| n.parse::<u64>().unwrap()).sum::<u64>()),
        "large-output" => { let mut out = io::BufWriter::new(io::stdout()); for i in 0..200_000 { writeln!(out, "{i}")? } }
        "echo" => { io::copy(&mut io::stdin(), &mut io::stdout())?; }
        "no-input" => println!("{:?}", input()),
        "crlf-input" => println!("{:?}", io::stdin().lock().lines().collect::<io::Result<Vec<_>>>()?),
        "stderr" => { println!("out"); eprintln!("err") }
        "exit-code" => { println!("leaving"); process::exit(3) }
        "uncaught" => { println!("before"); panic!("boom") }
        "crash" => { println!("before"); process::abort() }
        "caught" => println!("{:?}", "x".parse::<i32>()),
        "recursion" => println!("{}", depth(50_000 * args.len() as u64)),
        "threads" => {
            let spawn = |n: u64| thread::Builder::new().stack_size(256 << 20).spawn(move || depth(n * 20_000)).unwrap();
            let threads: Vec<_> = (0..8).map(spawn).collect();
            println!("{}", threads.into_iter().map(|each| each.join().unwrap()).sum::<u64>())
        }
        "sort" => { let mut all: Vec<u64> = (0..100_000).map(|i| i * 7919 % 100_003).collect(); all.sort(); println!("{}", all[500]) }
        "map" => { let mut counts = BTreeMap::new(); for word in "a b a c b a".split(' ') { *counts.entry(word).or_insert(0) += 1 } println!("{counts:?}") }
        "integers" => println!("{} {}", 1u128 << 100, i64::MAX.wrapping_add(args.len() as i64)),
        "floats" => println!("{:.6} {}", 2f64.sqrt(), 0.1 + 0.2),
        "text" => println!("{:?}", "a1b22c333".split(char::is_numeric).collect::<Vec<_>>()),
        "date" => println!("{}", UNIX_EPOCH.elapsed().unwrap().as_secs() > 1_000_000_000),
        "random" => println!("{}", (0..1000).map(|n| n % 37).collect::<HashSet<_>>().len()),
        "library" => println!("{:?}", BinaryHeap::from([3, 9, 1]).into_sorted_vec()),
        "files" => { fs::write("note.txt", "kept")?; println!("{}", fs::read_to_string("note.txt")?) }
        "temporary-file" => { let path = env::temp_dir().join(format!("cases-{}", process::id())); fs::write(&path, "")?; println!("{:?}", fs::remove_file(path)) }
        "subprocess" => println!("{:?}", process::Command::new("echo").arg("child").output()?.stdout),
        "sleep" => { thread::sleep(Duration::from_millis(20)); println!("woke") }
        "loopback" => {
            let server = TcpListener::bind("127.0.0.1:0")?;
            TcpStream::connect(server.local_addr()?)?.write_all(b"*")?;
            println!("{:?}", server.accept()?.0.bytes().next())
        }
        "large-array" => println!("{}", vec![args.len() as u32; 10_000_000].iter().sum::<u32>()),
        "at-exit" => { let _last = Last; println!("first") }
        _ => {}
    }
    Ok(())
}
