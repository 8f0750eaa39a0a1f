import { cutText } from '../protocol/cut-text.js';

/** Of each part of an answer's text. A model's context is far smaller than a run's output limit. */
export const MAX_PART_CHARS = 20_000;

/** Cuts long text in the middle, since a program's last words often matter most. */
export const clip = (text: string): string => cutText(text, MAX_PART_CHARS / 2, MAX_PART_CHARS / 2).toWellFormed();
