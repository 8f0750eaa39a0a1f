import type { Example } from './index.js';

export const PROGRAMS: Record<string, Example[]> = {
  node: [
    {
      title: 'Number the lines',
      code: `const { createInterface } = require('node:readline');

let number = 0;
createInterface({ input: process.stdin })
  .on('line', (line) => console.log(++number, line))
  .on('close', () => console.log(\`Read by Node \${process.version}\`));
`,
      input: 'first\nsecond\nthird\n',
    },
  ],
  bash: [
    {
      title: 'Look around the jail',
      code: `echo "Host name: $(uname -n)"
echo "Folder: $PWD"
echo "Processes:" /proc/[0-9]*
echo "Network:" $(tail -n +3 /proc/net/dev | cut -d: -f1)
touch /usr/hello 2>&1 || true
`,
    },
  ],
  sh: [{ title: 'Sort lines', code: 'sort | uniq -c | sort -rn\n', input: 'pear\napple\npear\nfig\npear\napple\n' }],
  c: [
    {
      title: 'Add numbers',
      code: `#include <stdio.h>

int main(void) {
  long number, sum = 0;
  while (scanf("%ld", &number) == 1) sum += number;
  printf("%ld\\n", sum);
}
`,
      input: '12 18 12\n',
    },
  ],
  cpp: [
    {
      title: 'Sort words',
      code: `#include <iostream>
#include <set>
#include <string>

int main() {
  std::set<std::string> words;
  for (std::string word; std::cin >> word;) words.insert(word);
  for (const auto& word : words) std::cout << word << '\\n';
}
`,
      input: 'pear apple fig apple\n',
    },
  ],
  java: [
    {
      title: 'Group words',
      code: `import java.util.*;
import java.util.stream.*;

public class Main {
    public static void main(String[] args) {
        new Scanner(System.in).tokens()
            .collect(Collectors.groupingBy(String::length, TreeMap::new, Collectors.toList()))
            .forEach((length, words) -> System.out.println(length + " letters: " + words));
    }
}
`,
      input: 'fig pear plum apple\n',
    },
  ],
  go: [
    {
      title: 'Pass numbers down a channel',
      code: `package main

import "fmt"

func main() {
	squares := make(chan int)
	go func() {
		defer close(squares)
		for n := 1; n <= 4; n++ {
			squares <- n * n
		}
	}()
	for square := range squares {
		fmt.Println("Received", square)
	}
}
`,
    },
  ],
  rust: [
    {
      title: 'Parse numbers',
      code: `use std::io;

fn main() -> io::Result<()> {
    for line in io::stdin().lines() {
        let line = line?;
        match line.trim().parse::<i64>() {
            Ok(number) => println!("{number} is {number:#b}"),
            Err(error) => println!("{line}: {error}"),
        }
    }
    Ok(())
}
`,
      input: '42\nforty-two\n',
    },
  ],
  ruby: [
    {
      title: 'Find anagrams',
      code: `groups = $stdin.read.split.group_by { |word| word.chars.sort }

groups.each_value do |words|
  puts words.join(" = ") if words.size > 1
end
`,
      input: 'listen glove silent below elbow\n',
    },
  ],
  php: [
    {
      title: 'Turn CSV into JSON',
      code: `<?php
$names = fgetcsv(STDIN, escape: '');
$rows = [];
while ($row = fgetcsv(STDIN, escape: '')) {
    $rows[] = array_combine($names, $row);
}
echo json_encode($rows, JSON_PRETTY_PRINT), "\\n";
`,
      input: 'item,count\ngloves,2\ngoggles,1\n',
    },
  ],
  perl: [
    {
      title: 'Rewrite dates',
      code: `use strict;
use warnings;

while (my $line = <STDIN>) {
    $line =~ s{(\\d\\d)/(\\d\\d)/(\\d{4})}{$3-$2-$1}g;
    print $line;
}
`,
      input: 'Ordered on 28/02/2025, sent on 03/03/2025.\n',
    },
  ],
  lua: [
    {
      title: 'Fibonacci by coroutine',
      code: `local fibonacci = coroutine.wrap(function()
  local a, b = 1, 1
  while true do
    coroutine.yield(a)
    a, b = b, a + b
  end
end)

for _ = 1, 10 do io.write(fibonacci(), " ") end
`,
    },
  ],
};
