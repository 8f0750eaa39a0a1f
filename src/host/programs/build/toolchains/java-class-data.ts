/**
 * Java's shared build: class data archives, which hold classes already parsed and verified. One is for javac, and one for
 * programs, since the JDK's own lacks Scanner, formatting and streams. A JVM that cannot use one loads classes as usual.
 */
import type { Recipe } from './toolchain.js';

/** javac is over before the optimising compiler or a parallel collector could pay for itself. */
export const JAVAC_JVM = ['-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-XX:-UsePerfData'];

/** Compiling and running this loads the classes that a usual solution needs. */
const SAMPLE = `
import java.io.*;
import java.math.BigInteger;
import java.util.*;
import java.util.stream.*;

public class Sample {
  enum Kind { A, B }
  static class Edge implements Comparable<Edge> {
    long weight;
    @Override public int compareTo(Edge other) { return Long.compare(weight, other.weight); }
  }
  public static void main(String[] args) throws IOException {
    try (BufferedReader in = new BufferedReader(new InputStreamReader(new ByteArrayInputStream("a b".getBytes())))) {
      Map<String, List<Integer>> groups = new TreeMap<>(Comparator.comparingInt(String::length));
      for (String word : in.readLine().split("\\\\s+")) groups.computeIfAbsent(word, key -> new ArrayList<>()).add(1);
      Scanner numbers = new Scanner("1 2 3 4.5");
      long[][] grid = new long[2][2];
      for (int i = 0; i < 2; i++) grid[i][i] += i > 0 ? numbers.nextInt() : numbers.nextLong();
      Arrays.sort(grid[0]);
      new PriorityQueue<Edge>(List.of(new Edge(), new Edge())).poll();
      switch (Kind.valueOf("A")) { case A: break; default: new Thread(new Runnable() { public void run() {} }); }
      PrintWriter out = new PrintWriter(new BufferedWriter(new OutputStreamWriter(System.out)));
      out.println(new StringTokenizer("a").nextToken() + grid[1][1] + " " + new BigInteger(numbers.next()));
      out.printf("%d %.2f%n", IntStream.range(0, 3).boxed().collect(Collectors.toList()).size(), numbers.nextDouble());
    } catch (RuntimeException error) {
      throw error;
    }
  }
}
`;

export const forJavac = (flag: string): string => `-J${flag}`;

/**
 * An archive holds only for class paths that begin with its own. The sample's classes are therefore not on the class
 * path of the last step, which archives the JDK's classes alone.
 */
const SCRIPT = `
"$0" ${JAVAC_JVM.map(forJavac).join(' ')} -J-XX:ArchiveClassesAtExit=javac.jsa -proc:none -d classes Sample.java &&
"$1" -XX:DumpLoadedClassList=loaded -cp classes Sample &&
"$1" -Xshare:dump -XX:SharedClassListFile=loaded -XX:SharedArchiveFile=java.jsa`;

export const classData = (javac: string, java: string): Recipe => ({
  name: 'java-classes',
  files: [['Sample.java', SAMPLE]],
  argv: ['/bin/sh', '-c', SCRIPT, javac, java],
  keep: ['javac.jsa', 'java.jsa'],
});

/** The JVM would say on standard output that it cannot use an archive. */
export const archiveFlags = (path: string): string[] => [`-XX:SharedArchiveFile=${path}`, '-Xlog:disable'];
