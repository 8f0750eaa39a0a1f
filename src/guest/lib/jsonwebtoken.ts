/** The package itself, for `jwt`. It runs on the guest's `crypto` and `Buffer`. */
import jwt from 'untyped/jsonwebtoken';

export { jwt };
