/** What is used of sucrase's ES build, which has no types beside it. */

declare module 'sucrase/dist/esm/parser/index.js' {
  export interface Token {
    type: number;
    start: number;
    end: number;
    /** It will be taken out. */
    isType: boolean;
  }
  export interface File {
    tokens: Token[];
    scopes: { startTokenIndex: number; endTokenIndex: number }[];
  }
  export function parse(source: string, jsx: boolean, typescript: boolean, flow: boolean): File;
}

declare module 'sucrase/dist/esm/parser/tokenizer/types.js' {
  export const TokenType: { name: number };
}

declare module 'sucrase/dist/esm/NameManager.js' {
  export default class NameManager {
    constructor(source: string, tokens: object[]);
  }
}

declare module 'sucrase/dist/esm/HelperManager.js' {
  export class HelperManager {
    constructor(names: object);
  }
}

declare module 'sucrase/dist/esm/TokenProcessor.js' {
  export default class TokenProcessor {
    constructor(source: string, tokens: object[], flow: boolean, disableESTransforms: boolean, helpers: object);
  }
}

declare module 'sucrase/dist/esm/identifyShadowedGlobals.js' {
  export default function identifyShadowedGlobals(tokens: object, scopes: object[], names: Set<string>): void;
}

declare module 'sucrase/dist/esm/util/getTSImportedNames.js' {
  export default function getTSImportedNames(tokens: object): Set<string>;
}

declare module 'sucrase/dist/esm/transformers/RootTransformer.js' {
  export default class RootTransformer {
    constructor(context: object, transforms: string[], legacyInterop: boolean, options: object);
    transform(): { code: string; mappings: (number | undefined)[] };
  }
}

declare module 'sucrase/dist/esm/transformers/TypeScriptTransformer.js' {
  export default class TypeScriptTransformer {
    tokens: { currentIndex(): number; currentToken(): { rhsEndIndex: number | null }; appendCode(code: string): void };
    rootTransformer: { processToken(): void };
    processEnumBody(this: this, object: string): void;
    /** The current token is the member's `=`. `variable` is null if its key is no identifier. */
    processExplicitValueEnumMember(this: this, object: string, key: string, variable: string | null): void;
  }
}
