/**
 * A value to log, as JSON from which the worker makes one that Node's `inspect` shows the same. A string, a finite
 * number, a boolean and null stand for themselves.
 */
export type InspectTree =
  | string
  | number
  | boolean
  | null
  | [kind: 'Array' | 'Set', items: InspectTree[]]
  | [kind: 'Map', entries: [InspectTree, InspectTree][]]
  | Fields
  | [kind: 'Instance', fields: Fields, className: string]
  /** `hidden` are those of its name, message, stack, cause and errors that are not among its fields. */
  | [kind: 'Error', fields: Fields, className: string, hidden: Fields]
  /** `Text` is shown as it is. */
  | [kind: 'Number' | 'BigInt' | 'Text', text: string];

export interface Fields {
  [key: string]: InspectTree;
}
