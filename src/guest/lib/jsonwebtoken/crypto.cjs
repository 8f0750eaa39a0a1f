module.exports = libraryHost.library('crypto').crypto;
