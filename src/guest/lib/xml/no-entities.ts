/** Stands in for the parser's tables of entities and of unsafe text, which `parseXML`, with its own decoder, would load for nothing. */
export const XML = {};
export const HTML = undefined;
export const CURRENCY = undefined;
export const COMMON_HTML = undefined;
export const ENTITY_ACTION = undefined;
export const EntityDecoder = undefined;
export const isUnsafe = undefined;
