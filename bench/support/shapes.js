// Values of about a given size as JSON, and limits that let them through.

export const ROOMY = { memoryLimit: 2048, outputLimit: 2 ** 28, timeout: 120_000 };

const list = (length, make) => Array.from({ length }, (_, index) => make(index));

const rows = (bytes, at) =>
  list(bytes / 100, (id) => ({ id, name: `Zoë number ${id}`, tags: ['red', 'green'], score: id / 7, at: at(id) }));

/** As a workflow passes them: nested, with nulls, undefined and optional fields, and text in several scripts. */
const order = (id) => ({
  json: {
    id: `ord_${((id * 2654435761) >>> 0).toString(16)}`,
    total: ((id * 37) % 9999) / 100,
    paid: id % 3 === 0,
    note: id % 5 ? null : 'Доставить до 18:00 — спасибо',
    coupon: id % 4 ? undefined : `X${id}`,
    customer: {
      name: `Customer ${id}`,
      email: `c${id}@example.com`,
      address: { city: ['Köln', 'Paris', '東京'][id % 3], zip: `${10_000 + (id % 9999)}` },
    },
    lines: list(1 + (id % 3), (line) => ({ sku: `SKU-${id % 500}-${line}`, quantity: line + 1, price: 9.99 })),
    ...(id % 7 === 0 && { isGift: true }),
  },
});

/** Through a buffer, so that it is one piece of memory, as text that was read from anywhere is. */
const text = (bytes) => Buffer.alloc(bytes, 'lorem ipsum ').toString();

export const SHAPES = {
  rows: (bytes) => rows(bytes, (id) => id),
  'rows with dates': (bytes) => rows(bytes, (id) => new Date(1.7e12 + id)),
  orders: (bytes) => ({ items: list(bytes / 285, order) }),
  text,
  'text in an object': (bytes) => ({ url: 'https://example.com/', html: text(bytes) }),
  bytes: (bytes) => new Uint8Array(bytes).map((_, index) => index * 31),
};
