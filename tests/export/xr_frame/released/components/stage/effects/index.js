require("./plain.js");

module.exports = {};
