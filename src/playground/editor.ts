/** The code editor. Tab is left to move the focus, so that the keyboard is never trapped in it. */
import { cpp } from '@codemirror/lang-cpp';
import { javascript } from '@codemirror/lang-javascript';
import { python } from '@codemirror/lang-python';
import { HighlightStyle, indentUnit, StreamLanguage, syntaxHighlighting } from '@codemirror/language';
import { shell } from '@codemirror/legacy-modes/mode/shell';
import { EditorState, type Extension, StateEffect, StateField } from '@codemirror/state';
import { Decoration, type DecorationSet, EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { basicSetup } from 'codemirror';

const SYNTAX: Record<string, Extension> = {
  javascript: javascript(),
  typescript: javascript({ typescript: true }),
  node: javascript(),
  python3: [python(), indentUnit.of('    ')],
  bash: StreamLanguage.define(shell),
  sh: StreamLanguage.define(shell),
  c: cpp(),
  cpp: cpp(),
};

/** The classes get their colours from the page's theme. */
const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.processingInstruction], class: 'keyword' },
  { tag: [tags.string, tags.regexp], class: 'string' },
  { tag: [tags.number, tags.bool, tags.null, tags.typeName], class: 'literal' },
  {
    tag: [
      tags.function(tags.variableName),
      tags.function(tags.propertyName),
      tags.standard(tags.variableName),
      tags.className,
    ],
    class: 'name',
  },
  { tag: tags.comment, class: 'comment' },
]);

const markFailure = StateEffect.define<DecorationSet>();
const failure = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (marks, { docChanged, effects }) =>
    effects.find((effect) => effect.is(markFailure))?.value ?? (docChanged ? Decoration.none : marks),
  provide: (field) => EditorView.decorations.from(field),
});

export class Editor {
  readonly #view: EditorView;

  constructor(parent: HTMLElement) {
    this.#view = new EditorView({ parent });
  }

  get code(): string {
    return this.#view.state.doc.toString();
  }

  open(code: string, language: string): void {
    const label = EditorView.contentAttributes.of({ 'aria-label': 'Code' });
    const extensions = [
      basicSetup,
      EditorView.lineWrapping,
      syntaxHighlighting(colours),
      SYNTAX[language] ?? [],
      failure,
      label,
    ];
    this.#view.setState(EditorState.create({ doc: code, extensions }));
  }

  /** Replaces the text as an edit, which can be undone. */
  replace(code: string): void {
    this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert: code } });
  }

  /** Marks the line that failed, until the next edit. With no line, it clears the mark. */
  mark(line: number | undefined): void {
    const { doc } = this.#view.state;
    if (!line || line > doc.lines) {
      this.#view.dispatch({ effects: markFailure.of(Decoration.none) });
      return;
    }
    const { from } = doc.line(line);
    const marks = Decoration.set(Decoration.line({ class: 'failing' }).range(from));
    this.#view.dispatch({ effects: [markFailure.of(marks), EditorView.scrollIntoView(from)] });
  }
}
