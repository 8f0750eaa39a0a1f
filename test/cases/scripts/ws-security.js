var nonce = new Buffer('00112233445566778899aabbccddeeff', 'hex'), created = new Date(1798880400000).toISOString();
var digest = crypto.createHash('sha1').update(Buffer.concat([nonce, Buffer.from(created), Buffer.from('pw')])).digest('base64');
var Handlebars = require('handlebars');
Handlebars.registerPartial('token', '<Nonce>{{{nonce}}}</Nonce><Digest>{{digest}}</Digest>');
Handlebars.registerHelper('eq', function (a, b, options) { return a == b ? options.fn(this) : options.inverse(this); });
var xml = Handlebars.compile('<E><H>{{> token}}</H><B>{{#each fields}}<f k="{{@key}}">{{#eq this 1}}one{{else}}{{this}}{{/eq}}</f>{{/each}}</B></E>')({
  nonce: nonce.toString('base64'), digest: digest, fields: { a: 1, b: 'R&D' },
});
({ xml: xml, back: parseXML(xml, { ignoreAttributes: false, isArray: (name, path) => path === 'E.B.f' }) });
