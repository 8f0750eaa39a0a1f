/** The code editor. Tab is left to move the focus, so that the keyboard is never trapped in it. */
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { EditorState, StateEffect, StateField } from '@codemirror/state';
import { Decoration, type DecorationSet, EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { basicSetup } from 'codemirror';
import { BUILT_IN } from './languages.js';

/** The classes get their colours from the page's theme. */
const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.processingInstruction], class: 'keyword' },
  { tag: [tags.string, tags.regexp], class: 'string' },
  { tag: [tags.number, tags.bool, tags.null, tags.atom, tags.typeName], class: 'literal' },
  {
    tag: [
      tags.function(tags.variableName),
      tags.function(tags.propertyName),
      tags.standard(tags.variableName),
      tags.special(tags.variableName),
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
  readonly #onEdit: () => void;

  constructor(parent: HTMLElement, onEdit: () => void) {
    this.#view = new EditorView({ parent });
    this.#onEdit = onEdit;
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
      BUILT_IN.get(language)?.syntax ?? [],
      EditorView.updateListener.of(({ docChanged }) => docChanged && this.#onEdit()),
      failure,
      label,
    ];
    this.#view.setState(EditorState.create({ doc: code, extensions }));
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
    this.#view.dispatch({ effects: markFailure.of(marks) });
    // CodeMirror's own scrolling would move the page too, and on a phone take the answer out of view.
    const box = this.#view.scrollDOM;
    const { top, bottom } = this.#view.lineBlockAt(from);
    if (top < box.scrollTop || bottom > box.scrollTop + box.clientHeight) box.scrollTop = top - box.clientHeight / 2;
  }
}
