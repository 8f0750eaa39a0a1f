// Ordinary programs, one for each name in ordinary.test.js.
package com.example.contest;

import java.io.*;
import java.math.BigInteger;
import java.net.*;
import java.nio.file.*;
import java.security.MessageDigest;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.*;

public class Cases {
  static int depth(int n) { return n == 0 ? 0 : 1 + depth(n - 1); }
  static void say(Object what) { System.out.println(what); }

  public static void main(String[] args) throws Exception {
    switch (args[0]) {
      case "hello": say("hello"); break;
      case "args": say(String.join("|", args)); break;
      case "env": say(System.getenv("GREETING")); break;
      case "unicode": say(new Scanner(System.in).nextLine().toUpperCase() + " é€"); break;
      case "large-input": {
        StreamTokenizer in = new StreamTokenizer(new BufferedInputStream(System.in));
        long sum = 0;
        while (in.nextToken() != StreamTokenizer.TT_EOF) sum += (long) in.nval;
        say(sum);
        break;
      }
      case "large-output": {
        PrintWriter out = new PrintWriter(System.out);
        for (int i = 0; i < 200000; i++) out.println(i);
        out.flush();
        break;
      }
      case "echo": System.out.write(System.in.readAllBytes()); System.out.flush(); break;
      case "no-input": say(System.in.read()); break;
      case "crlf-input": say(new BufferedReader(new InputStreamReader(System.in)).lines().collect(Collectors.toList())); break;
      case "stderr": say("out"); System.err.println("err"); break;
      case "exit-code": say("leaving"); System.exit(3); break;
      case "uncaught": say("before"); throw new IllegalStateException("boom");
      case "crash": say("before"); say((new int[1])[args.length]); break;
      case "caught": try { Integer.parseInt("x"); } catch (NumberFormatException error) { say(error.getMessage()); } break;
      case "recursion": say(depth(5000)); break;
      case "threads": {
        AtomicLong sum = new AtomicLong(IntStream.range(0, 100000).parallel().asLongStream().sum());
        ExecutorService pool = Executors.newFixedThreadPool(8);
        for (int i = 0; i < 64; i++) pool.submit(() -> sum.addAndGet(1000));
        pool.shutdown();
        pool.awaitTermination(1, TimeUnit.MINUTES);
        new Thread(null, () -> say(sum + " " + depth(200000)), "big", 1 << 28).start();
        break;
      }
      case "sort": say(IntStream.range(0, 100000).map(i -> i * 7919 % 100003).sorted().skip(500).findFirst()); break;
      case "map": say(Stream.of("a b a c b a".split(" ")).collect(Collectors.groupingBy(w -> w, TreeMap::new, Collectors.counting()))); break;
      case "integers": say(BigInteger.TWO.pow(200) + " " + (Long.MAX_VALUE + args.length)); break;
      case "floats": System.out.printf("%.6f %s%n", Math.sqrt(2), 0.1 + 0.2); break;
      case "text": say("a1b22c333".replaceAll("\\d+", "<$0>")); break;
      case "date": say(java.time.Instant.ofEpochSecond(1000000000).atZone(java.time.ZoneId.of("Asia/Tokyo"))); break;
      case "random": say(new Random(7).nextInt(1000) + " " + UUID.randomUUID().toString().length()); break;
      case "library": say(new BigInteger(1, MessageDigest.getInstance("SHA-256").digest(new byte[3])).toString(16)); break;
      case "files": Files.writeString(Path.of("note.txt"), "kept"); say(Files.readString(Path.of("note.txt"))); break;
      case "temporary-file": say(File.createTempFile("cases", null).delete()); break;
      case "subprocess": say(new String(new ProcessBuilder("echo", "child").start().getInputStream().readAllBytes())); break;
      case "sleep": Thread.sleep(20); say("woke"); break;
      case "loopback":
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
            Socket client = new Socket(server.getInetAddress(), server.getLocalPort())) {
          client.getOutputStream().write(42);
          say(server.accept().getInputStream().read());
        }
        break;
      case "large-array": { int[] all = new int[10000000]; Arrays.fill(all, 2); say(Arrays.stream(all).sum()); break; }
      case "at-exit": Runtime.getRuntime().addShutdownHook(new Thread(() -> say("last"))); say("first"); break;
    }
  }
}
