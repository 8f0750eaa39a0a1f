const { Eta } = require('eta');
const eta = new Eta({ autoEscape: false, useWith: true, tags: ['{{', '}}'] });
eta.loadTemplate('@line', '{{= it.n }} x {{= it.name }}');
(async () => {
  const list = eta.renderString('{{ items.forEach((item, i) => { }}{{= i ? ", " : "" }}{{~ include("@line", item) }}{{ }) }}', {
    items: [{ n: 2, name: 'tea' }, { n: 1, name: 'scone & jam' }],
  });
  ocpReturn([list, await new Eta().renderStringAsync('<%= await it.later %>', { later: Promise.resolve('<b>') })]);
})();
