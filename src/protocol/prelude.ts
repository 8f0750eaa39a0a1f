/** The `prelude` option reaches a guest as one more module, under this name. That gives it a scope of its own. */
export const PRELUDE = 'glovebox:prelude';
