module.exports = kernel.library('crypto').crypto;
