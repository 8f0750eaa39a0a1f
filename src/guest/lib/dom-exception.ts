/** The error class of the web's APIs. */

/** Old browsers numbered these errors, in this order from 1. Each is a name, if it still has one, and its constant. */
const NUMBERED = `IndexSize:INDEX_SIZE :DOMSTRING_SIZE HierarchyRequest:HIERARCHY_REQUEST WrongDocument:WRONG_DOCUMENT
  InvalidCharacter:INVALID_CHARACTER :NO_DATA_ALLOWED NoModificationAllowed:NO_MODIFICATION_ALLOWED NotFound:NOT_FOUND
  NotSupported:NOT_SUPPORTED InUseAttribute:INUSE_ATTRIBUTE InvalidState:INVALID_STATE Syntax:SYNTAX
  InvalidModification:INVALID_MODIFICATION Namespace:NAMESPACE InvalidAccess:INVALID_ACCESS :VALIDATION
  TypeMismatch:TYPE_MISMATCH Security:SECURITY Network:NETWORK Abort:ABORT URLMismatch:URL_MISMATCH
  QuotaExceeded:QUOTA_EXCEEDED Timeout:TIMEOUT InvalidNodeType:INVALID_NODE_TYPE DataClone:DATA_CLONE`
  .split(/\s+/)
  .map((entry) => entry.split(':'));

/** Its name and message are its own properties, unlike in the standard, so that it is copied like any other error. */
export class DOMException extends Error {
  static {
    const constants = Object.fromEntries(
      NUMBERED.map(([, constant], index) => [`${constant}_ERR`, { value: index + 1, enumerable: true }]),
    );
    Object.defineProperties(DOMException, constants);
    Object.defineProperties(DOMException.prototype, constants);
  }

  constructor(message: unknown = '', options: string | { name?: string; cause?: unknown } = 'Error') {
    const hasOptions = typeof options === 'object' && options !== null;
    super(`${message}`, hasOptions ? options : undefined);
    const value = `${hasOptions ? (options.name ?? 'Error') : options}`;
    Object.defineProperty(this, 'name', { value, writable: true, configurable: true });
    this.stack = this.stack?.replace(/^Error/, () => value);
  }

  get code(): number {
    return NUMBERED.findIndex(([name]) => name && `${name}Error` === this.name) + 1;
  }
}
