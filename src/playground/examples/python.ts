import type { Example } from './index.js';

export const PYTHON: Example[] = [
  {
    title: 'Count words',
    code: `import sys
from collections import Counter

words = Counter(sys.stdin.read().lower().split())
for word, count in words.most_common(3):
    print(f"{count:3} {word}")
`,
    input: 'the hand in the glove\nthe glove in the box\n',
  },
  {
    title: 'Draw a picture',
    code: `# Images saved in the working folder are shown with the output.
from math import cos, pi, sin

def curve(n):
    for step in range(181):
        a = step * pi / 90
        yield f"{n * 9 * sin(a):.1f},{n * 5 * cos(3 * a + n / 9):.1f}"

with open("curves.svg", "w") as svg:
    svg.write('<svg xmlns="http://www.w3.org/2000/svg" width="460" ')
    svg.write('viewBox="-230 -135 460 270" fill="none">')
    for n in range(1, 25):
        points, colour = " ".join(curve(n)), f"hsl({160 + n * 5} 70% 42%)"
        svg.write(f'<polyline points="{points}" stroke="{colour}"/>')
    svg.write("</svg>")
print(f"Drew {n} curves")
`,
  },
  {
    title: 'Plot (needs matplotlib)',
    code: `import matplotlib.pyplot as plt
import numpy as np

t = np.linspace(0, 10, 400)
plt.figure(figsize=(5, 3), layout="constrained")
for damping in (0.2, 0.5, 1.0):
    plt.plot(t, np.exp(-damping * t) * np.cos(3 * t), label=f"damping {damping}")
plt.legend()
plt.savefig("springs.png")
print("Saved springs.png")
`,
  },
  {
    title: 'Notebook (needs pandas)',
    keepsState: true,
    code: `# With "Keep state" on, Python runs as a notebook cell:
# its names last, and it shows tables and figures.
import pandas as pd

sales = pd.DataFrame(
    {"gloves": [120, 95, 143], "goggles": [48, 61, 77]},
    index=["April", "May", "June"],
)
sales.to_csv("sales.csv")

display(sales)
sales.plot.bar(rot=0, figsize=(4.6, 2.2), color=["teal", "orange"]);
`,
  },
  {
    title: 'A mistake',
    code: `def mean(numbers):
    return sum(numbers) / len(numbers)

print(mean([1, 2, 3]))
print(mean([]))
`,
  },
];
