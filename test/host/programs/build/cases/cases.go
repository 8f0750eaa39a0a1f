// Ordinary programs, one for each name in ordinary.test.js.
package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/big"
	"math/rand"
	"net"
	"os"
	"os/exec"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"time"
)

func depth(n int) int {
	if n == 0 {
		return 0
	}
	return 1 + depth(n-1)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var say = fmt.Println

var cases = map[string]func(){
	"hello":   func() { say("hello") },
	"args":    func() { say(strings.Join(os.Args[1:], "|")) },
	"env":     func() { say(os.Getenv("GREETING")) },
	"unicode": func() { say(strings.ToUpper(string(must(io.ReadAll(os.Stdin)))), "é€") },
	"large-input": func() {
		in, sum := bufio.NewScanner(os.Stdin), 0
		for in.Scan() {
			sum += must(strconv.Atoi(in.Text()))
		}
		say(sum)
	},
	"large-output": func() {
		out := bufio.NewWriter(os.Stdout)
		defer out.Flush()
		for i := 0; i < 200000; i++ {
			fmt.Fprintln(out, i)
		}
	},
	"echo":       func() { must(io.Copy(os.Stdout, os.Stdin)) },
	"no-input":   func() { var n int; say(fmt.Scan(&n)) },
	"crlf-input": func() { var a, b string; fmt.Scan(&a, &b); fmt.Printf("%q %q\n", a, b) },
	"stderr":     func() { say("out"); fmt.Fprintln(os.Stderr, "err") },
	"exit-code":  func() { say("leaving"); os.Exit(3) },
	"uncaught":   func() { say("before"); panic("boom") },
	"crash":      func() { say("before"); var none *int; say(*none) },
	"caught":     func() { defer func() { say(recover()) }(); must(strconv.Atoi("x")) },
	"recursion":  func() { say(depth(1000000)) },
	"threads": func() {
		results, sum := make(chan int), 0
		for i := 0; i < 10000; i++ {
			go func(n int) { results <- depth(n % 100) }(i)
		}
		for i := 0; i < 10000; i++ {
			sum += <-results
		}
		say(sum)
	},
	"sort": func() {
		all := make([]int, 100000)
		for i := range all {
			all[i] = i * 7919 % 100003
		}
		sort.Ints(all)
		say(all[500])
	},
	"map": func() {
		counts := map[string]int{}
		for _, word := range strings.Fields("a b a c b a") {
			counts[word]++
		}
		say(string(must(json.Marshal(counts))))
	},
	"integers":       func() { say(new(big.Int).Lsh(big.NewInt(1), 200), math.MaxInt64+len(os.Args)) },
	"floats":         func() { fmt.Printf("%.6f %v\n", math.Sqrt(2), math.Inf(1)) },
	"text":           func() { say(regexp.MustCompile(`\d+`).ReplaceAllString("a1b22c333", "<$0>")) },
	"date":           func() { say(time.Unix(1e9, 0).In(must(time.LoadLocation("Asia/Tokyo")))) },
	"random":         func() { say(rand.New(rand.NewSource(7)).Intn(1000)) },
	"library":        func() { fmt.Printf("%x\n", sha256.Sum256(make([]byte, 3))) },
	"files":          func() { os.WriteFile("note.txt", []byte("kept"), 0o644); say(string(must(os.ReadFile("note.txt")))) },
	"temporary-file": func() { say(os.Remove(must(os.CreateTemp("", "cases")).Name())) },
	"subprocess":     func() { say(string(must(exec.Command("echo", "child").Output()))) },
	"sleep":          func() { <-time.After(20 * time.Millisecond); say("woke") },
	"loopback": func() {
		server := must(net.Listen("tcp", "127.0.0.1:0"))
		client := must(net.Dial("tcp", server.Addr().String()))
		client.Write([]byte("42"))
		client.Close()
		say(string(must(io.ReadAll(must(server.Accept())))))
	},
	"large-array": func() { say(strings.Count(strings.Repeat("ab", 20000000), "a")) },
	"at-exit":     func() { defer say("last"); say("first") },
}

func main() { cases[os.Args[1]]() }
