// All that jsonwebtoken and the packages under it ask of `util`, `stream` and `semver`.
module.exports = {
  format: (template, ...values) => template.replace(/%s/g, () => values.shift()),
  // Only for signing through streams, which `signJwt` never does.
  inherits() {},
  // Asked of Node's version, about features that the guest's `crypto` has.
  satisfies: () => true,
};
