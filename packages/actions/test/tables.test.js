import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { DEFAULT_LIMITS, parseJson } from '@stepwell/expressions';
import { describe, expect, test } from 'vitest';
import { FILES } from './support.js';
import { tables } from './tables.js';

const { workspace, write, call, read, readJson, refusal, written } = tables();

const CLEAN = [
  { id: '1', name: 'Müller; Eva', zip: '01067' },
  { id: '2', name: 'Two\nlines', zip: '80331' },
];
const BODY = 'id,name,zip\n1,Müller; Eva,01067\n2,"Two\nlines",80331\n';

describe('CSV', () => {
  test.each(['name,phone\n\nEva,1\n\nBob,\n\n', 'name,phone\rEva,"a\rb"\rBob,\r'])(
    'ends in a row, and in no note: %j',
    async (text) => {
      expect((await read('a.csv', text)).at(-1)).toEqual({ name: 'Bob', phone: '' });
    },
  );

  test.each([
    ['a,b\nkg,m\n1,2\na,b\nkg,m\n4,5\n', { skip: 1 }],
    ['a,b\n1,2\nTotal,3\na,b\n4,5\nTotal,9\n', { footer: 1 }],
  ])('that was joined gives no units or totals of its parts as rows: %j', async (text, args) => {
    expect(await refusal('a.csv', text, { ...args, repeatedHeader: 'skip' })).toMatch(
      /line 4 repeats the header, so the rows that/,
    );
  });

  test.each([
    ['a,b\n1,2\nTotal,2\na,b\n3,4\n', {}, /line 3 above it may be a sum/],
    ['Report\n\na,b\n1,2\nReport,\n\na,b\n3,4\n', {}, /line 5 above it may be a title/],
    ['Page 1\n\na,b\n1,2\nPage 2,\n\na,b\n3,4\n', {}, /line 5 above it may be a title/],
    ['Sales\n\na,b\nx,2\nSales,continued\na,b\ny,4\n', {}, /line 5 above it may be a title/],
    ['By,Eva\na,b\n1,2\nBy,Eva\na,b\n3,4\n', { header: 2 }, /line 4 above it may be a title/],
    ['a,b\nx,1\ny,4\n,5\na,b\nz,4\n', {}, /line 4 above it may be a sum/],
    ['a,b\nx,1\ny,4\na,b\nx,2\ny,7\n,9\na,b\nz,4\n', {}, /line 7 above it may be a sum/],
    ['a,b\nx,1\ny,4\na,b\nx,2\ny,7\n,14\n', {}, /line 7 adds up the lines above it/],
    ['Sales\n2026-01-01\n\na,b\nx,2\nSales,\n2026-01-02,\n\na,b\ny,4\n', {}, /line 6 above it may be a title/],
    ['Page 1\n2026-01-01\n\na,b\nx,2\nPage 2,\n2026-01-02,\na,b\ny,4\n', {}, /line 6 above it may be a title/],
    ['By,Eva\nPage,1\na,b\nx,2\nBy,Eva\na,b\ny,4\n', { header: 3 }, /line 5 above it may be a title/],
    ['By,Eva\nMay,1\na,b\nx,2\nBy,Eva\nJune,1\na,b\ny,4\n', { header: 3 }, /line 5 above it may be a title/],
  ])('that was joined gives no title or sum of a part as a row: %j', async (text, args, message) => {
    expect(await refusal('a.csv', text, { ...args, repeatedHeader: 'skip' })).toMatch(message);
  });

  test('that was joined keeps a row that only starts like the title', async () => {
    const rows = await read('a.csv', 'Bonn\n\ncity,n\nBonn,1\ncity,n\nBonn,2\n', { repeatedHeader: 'skip' });
    expect(rows.map(({ n }) => n)).toEqual(['1', '2']);
  });

  test.each([
    ['clean', BODY],
    ['by Excel in Germany', '\ufeffid;name;zip\r\n1;"Müller; Eva";01067\r\n;;\r\n2;"Two\nlines";80331\r\n;;\r\n'],
    ['as UTF-16 with tabs', Buffer.from(`\ufeff${BODY.replaceAll(',', '\t')}`, 'utf16le')],
    ['with a hint for Excel', `sep=|\n${BODY.replaceAll(',', '|')}`],
    ['with CR alone', 'id,name,zip\r1,Müller; Eva,01067\r2,"Two\nlines",80331'],
    ['with CR and then CRLF', 'id,name,zip\r1,Müller; Eva,01067\r\n"2","Two\nlines",80331\n'],
    ['with mixed line ends', 'id,name,zip\r\n1,Müller; Eva,01067\n   \n2,"Two\nlines","80331"\r\n'],
    ['with spaces after commas', BODY.replaceAll(',', ', ')],
    ['with empty columns', ',id,name ,zip,,\n,1,Müller; Eva,01067,,\n,2,"Two\nlines",80331\n'],
    ['below a title', `Customers\n${BODY}`],
    ['below a padded title and comments', `Customers,,\n,,\n# Exported: Monday, at noon\n${BODY}`],
    ['gzipped', gzipSync(BODY)],
  ])('%s', async (_, content) => expect(await read('a.csv', content)).toEqual(CLEAN));

  test.each([
    ['a\nx;y\nz\n5" disk\n', [{ a: 'x;y' }, { a: 'z' }, { a: '5" disk' }]],
    [
      'a;b\nx;1,5\ny;2,5\n',
      [
        { a: 'x', b: '1,5' },
        { a: 'y', b: '2,5' },
      ],
    ],
    ['a,b\r\nx,"y\r"\r\n', [{ a: 'x', b: 'y\r' }]],
    ['land,2020\nDE,5\n', [{ land: 'DE', 2020: '5' }]],
    ['Staff\n\nname,city\nEva,Bonn\n', [{ name: 'Eva', city: 'Bonn' }]],
    [
      'a,b,c\nx,-,?\ny,1,2\n',
      [
        { a: 'x', b: '-', c: '?' },
        { a: 'y', b: '1', c: '2' },
      ],
    ],
    ['a,b\n', []],
    ['a, b, c\nx,"y,z", " ,w"\n', [{ a: 'x', b: 'y,z', c: ' ,w' }]],
    ['a,b\nx, y\n', [{ a: 'x', b: ' y' }]],
  ])('%j', async (content, rows) => expect(await read('a.csv', content)).toEqual(rows));

  test.each([
    [Buffer.from('a,b\nx,y\nü,z\n', 'latin1'), /line 3 .*"charset"/, { charset: 'windows-1252' }, { a: 'ü', b: 'z' }],
    [Buffer.from('a\nx\n', 'utf16le'), /line 1 .*"charset"/, { charset: 'utf-16le' }, { a: 'x' }],
    ['a,b\n"x\r\ny",z\nw\n', /line 4 has 1 cell.*"ragged"/, { ragged: true }, { a: 'w', b: null }],
    [
      'a,b\nx,y\nx,y,z\n',
      /line 3 has 3 cells.*"names"/,
      { names: { 3: 'c' }, ragged: true },
      { a: 'x', b: 'y', c: 'z' },
    ],
    ['a,a\nx,y\n', /columns 1 and 2 of line 1 .*"names"/, { names: { 2: 'b' } }, { a: 'x', b: 'y' }],
    [',b,c\n0,y,z\n', /column 1 has no name.*line 2.*"names"/, { names: { 1: 'a' } }, { a: '0', b: 'y', c: 'z' }],
    ['a,b;c\nx,y;z\n', /line 1 .*"delimiter"/, { delimiter: ';' }, { 'a,b': 'x,y', c: 'z' }],
    ['name\nDoe,Jane\nRoe,Jim\n', /line 1 .* or line 2 .*"header"/, { header: 1, delimiter: ';' }, { name: 'Roe,Jim' }],
    ['Report\n\nid\n1\n2\n', /line 1 .* or line 3 .*"header"/, { header: 3 }, { id: '2' }],
    ['1,Eva\n2,Jim\n', /line 1 .*may be data.*"names"/, { header: false, names: ['a', 'b'] }, { a: '2', b: 'Jim' }],
    ['By,Eva\nid,b\n1,x\n', /line 1 .* or line 2 .*"header"/, { header: 2 }, { id: '1', b: 'x' }],
    ['Staff\nmail\na@b.de\n', /line 1 .* or line 2 .*"header"/, { header: 2 }, { mail: 'a@b.de' }],
    ['# Staff\nname\nEva\n', /line 1 .* or line 2 .*"header"/, { header: 2 }, { name: 'Eva' }],
    ['Eva\n', /line 1 .*"header" to 1 .* false/, { header: false, names: ['a'] }, { a: 'Eva' }, { names: ['a'] }],
    ['{"error":"denied"}\n', /line 1 .*JSON/, { format: 'jsonl' }, { error: 'denied' }],
    ['# a,b\nx,y\nz,w\n', /line 1 .* or line 2 /, { header: 1 }, { '# a': 'z', b: 'w' }],
    ['a,b\n,kg\n7,1\n', /line 2 .*"skip"/, { skip: 1, columns: { b: 'integer' } }, { a: '7', b: 1 }],
    ['a,b,c\n,,-\nx,y,1\n', /line 2 .*"skip"/, { skip: 1 }, { a: 'x', b: 'y', c: '1' }],
    ['a,b\nx,1\nTotal,1\n', /line 3 .*"footer"/, { footer: 1 }, { a: 'x', b: '1' }],
    ['a,b\nx,1\nTotal (1),1\nBy Eva,\n', /line 3 .*"footer" to 2/, { footer: 2 }, { a: 'x', b: '1' }],
    ['a,b\nx,1\ny,\n,\nSource: ERP,\n', /line 5 .*note.*"footer" to 1/, { footer: 1 }, { a: 'y', b: '' }],
    ['a,b\nx,1\ny,2\n\nz,3\n\nSource: ERP,\n', /line 7 .*note.*"footer" to 1/, { footer: 1 }, { a: 'z', b: '3' }],
    ['a,b\nx,1\n\ufeff"a","b"\n', /line 3 .*"repeatedHeader"/, { repeatedHeader: 'skip' }, { a: 'x', b: '1' }],
    ['a\nx\na\n', /line 3 .*"repeatedHeader"/, { repeatedHeader: 'keep' }, { a: 'a' }],
    ['a,b\nx,"y\nz,"w"\n', /line 2 .*"quotes"/, { quotes: false }, { a: 'z', b: '"w"' }],
    ['a\tb\nx\t"y\nz\t5"\n', /line 2 .*"quotes"/, { quotes: false }, { a: 'z', b: '5"' }],
    ['a,b\r\nx,"\r\ny,"\r\n', /line 2 .*"quotes"/, { quotes: true }, { a: 'x', b: '\r\ny,' }],
    ["a\n'@home'\n", /line 2 .*"escapeFormulas"/, { escapeFormulas: false }, { a: "'@home'" }],
    [
      'a;b\nx;1.234,5\n',
      /line 2 has "1.234,5".*decimal/,
      { columns: { b: { type: 'number', decimal: ',', thousands: '.' } } },
      { a: 'x', b: 1234.5 },
      { columns: { b: 'number' } },
    ],
    [
      'a\n1/2/2026 9:05\n',
      /line 2 .*order/,
      { columns: { a: { type: 'date', order: 'mdy' } } },
      { a: '2026-01-02T09:05:00' },
      { columns: { a: 'date' } },
    ],
  ])('%j is refused until an argument settles it', async (content, message, settled, last, args) => {
    expect(await refusal('a.csv', content, args)).toMatch(message);
    expect((await read('a.csv', content, settled)).at(-1)).toEqual(last);
  });

  test('columns keep their order and numbers their digits', async () => {
    const columns = { 2: 'integer', 1: 'number', ok: 'boolean', more: 'json' };
    const content = '__proto__,2,1,ok,more\nx,9007199254740993,1.123456789012345678,TRUE,[1]\n,,,,[]\n';
    expect(await readJson('a.csv', content, { columns })).toEqual([
      '{"__proto__":"x","2":9007199254740993,"1":1.123456789012345678,"ok":true,"more":[1]}',
      '{"__proto__":"","2":null,"1":null,"ok":null,"more":[]}',
    ]);
    expect(await refusal('a.csv', 'day\n2026-02-30\n', { columns: { day: 'date' } })).toMatch(/line 2/);
    expect(await refusal('a.csv', 'n\n1.000\n', { columns: { n: 'integer' } })).toMatch(/thousands/);
    expect(await refusal('a.csv', 'amount\n1\n', { columns: { amont: 'number' } })).toMatch(/did you mean "amount"/);
  });

  test('cells are read as Excel and Postgres write them', async () => {
    const columns = { at: { type: 'date', order: 'mdy' }, ok: 'boolean', p: 'number' };
    const content = 'at,ok,p\n1/2/2026 12:05 AM,t,1E-100\n1/2/2026 9:05:07 PM,f,\n2026-01-02 12:05:00 +0100,,\n';
    expect(await read('a.csv', content, { columns })).toEqual([
      { at: '2026-01-02T00:05:00', ok: true, p: 1e-100 },
      { at: '2026-01-02T21:05:07', ok: false, p: null },
      { at: '2026-01-02T12:05:00+0100', ok: null, p: null },
    ]);
  });

  test('rows and characters that lie across pieces arrive whole', async () => {
    const rows = Array.from({ length: 9000 }, (_, id) => ({ id: String(id), text: `é"東\r\n${'x'.repeat(id % 7)}` }));
    const content = `id,text\r\n${rows.map(({ id, text }) => `${id},"${text.replace('"', '""')}"\r\n`).join('')}`;
    expect(await read('a.csv', content)).toEqual(rows);
    expect(await refusal('a.csv', `${content}x\r\n`)).toMatch(/line 18002 /);
  });
});

/** Lines are separated by spaces here, and `-` stands for an empty one. A sheet gets numbers as numbers. */
async function fileOf(format, text) {
  const lines = text.split(' ').map((line) => (line === '-' ? [] : line.split(',')));
  if (format !== 'xlsx') return lines.map((cells) => `${cells.join(format === 'csv' ? ',' : '\t')}\n`).join('');
  const typed = (cell = '') => (cell === '' ? null : Number.isNaN(Number(cell)) ? cell : Number(cell));
  const [names, ...body] = lines;
  const rows = body.map((cells) => Object.fromEntries(names.map((name, at) => [name, typed(cells[at])])));
  return written({ rows, format });
}

describe.each(['csv', 'tsv', 'xlsx'])('what follows the data in %s', (format) => {
  const refused = async (text, args) => refusal(`a.${format}`, await fileOf(format, text), args);
  const lines = async (text, args) =>
    (await read(`a.${format}`, await fileOf(format, text), args)).map((row) => Object.values(row).join()).join(' ');
  const body = (text) => text.replaceAll(' -', '').replace(/^\S+ /, '');

  test.each([
    ['id,amount 1,10 2,25 - region,total North,7', 5, 5, '1,10 2,25'],
    ['name,amount Eva,10 Bob,n/a Jim,$5 - region,total North,7', 6, 6, 'Eva,10 Bob,n/a Jim,$5'],
    ['name,amount Eva,10 - Regions, - region,total North,7', 4, 6, 'Eva,10'],
    ['name,day Eva,2026-01-31 - region,boss North,Eva', 4, 4, 'Eva,2026-01-31'],
    ['name,a,b Eva,1,2 - region,Q1,Q2 North,7,8', 4, 4, 'Eva,1,2'],
    ['id,amount 1,10 - region,2026 North,7', 4, 4, '1,10'],
    ['id,amount - 1,10 - 2,25 - region,total - North,7', 7, 7, '1,10 2,25'],
    ['id 1 5 - region North', 5, 5, '1 5'],
  ])('a second table is refused until an argument settles it: %s', async (text, start, header, first) => {
    expect(await refused(text)).toMatch(
      new RegExp(`second table may begin at (line|row) ${start},.*"secondTable".*"header" to ${header} `),
    );
    expect(await lines(text, { secondTable: 'skip' })).toBe(first);
    expect(await lines(text, { secondTable: 'keep' })).toBe(body(text));
    expect(await read(`a.${format}`, await fileOf(format, text), { header })).toMatchObject([{ region: 'North' }]);
  });

  test('a footer may hold a second table, or end the first', async () => {
    const text = 'id,amount 1,10 2,25 ,35 - region,total North,7';
    expect(await lines(text, { footer: 3 })).toBe('1,10 2,25');
    expect(await refused(text, { footer: 0 })).toMatch(/second table/);
    expect(await refused(text, { secondTable: 'skip' })).toMatch(/ 4 adds up .*"footer" to 1/);
    expect(await lines(text, { secondTable: 'skip', footer: 1 })).toBe('1,10 2,25');
    expect(await lines('id,amount 1,10 - Source,', { footer: 0 })).toBe('1,10 Source,');
    expect(await lines('id,amount 1,10 - id,amount 2,7', { repeatedHeader: 'skip' })).toBe('1,10 2,7');
    expect(await lines('id,amount 1,10 - id,amount 2,7', { repeatedHeader: 'keep' })).toBe('1,10 id,amount 2,7');
  });

  test.each([
    ['name,amount Eva,10 Bob,25 ,35', 4, 1],
    ['id,a,b 1,0.1,-4 2,0.2,1 - ,0.3,-3', 5, 1],
    ['name,amount Eva,$10.50 Bob,($2.25) ,$8.25 Source,', 4, 2],
    ['amount 120 340 55 515', 5, 1],
    ['n 1 2 3 4 5 15', 7, 1],
  ])('a total without a label is refused until "footer" settles it: %s', async (text, at, footer) => {
    expect(await refused(text)).toMatch(new RegExp(` ${at} adds up .*may be a sum.*"footer" to ${footer} `));
    expect(await lines(text, { footer })).toBe(body(text).split(' ').slice(0, -footer).join(' '));
    expect(await lines(text, { footer: 0 })).toBe(body(text));
  });

  test.each([
    'id,amount 1,10 - 2,25 - - 3,7',
    'name,city Eva,Bonn - region,boss North,Eva',
    'name,age Eva,31 - Bob,unknown - Jim,N/A - Ann, Tom,5',
    'name,size Eva,31 Bob,large Ann,4 - Jim,small',
    'name,zip Eva,53111 - Bob,SW1A Jim,80331',
    'name,size - Eva,31 - Ann,4 - Jim,small',
    'id,size 1,31 2,32 - 3,small',
    'n 1 2 3',
    'a,b 1,100 2,200 3,300',
    'n 1 2 3 6',
    'name,n a,1 b,2 c,3',
    'n,note 1,a 2, 3,',
    'name,n a,5 ,5',
    'name,n a,0 b,0 ,0',
    'name,a,b x,10,1 y,25,1 ,35,1',
  ])('plain data is read whole: %s', async (text) => expect(await lines(text)).toBe(body(text)));
});

test('a total and a second table are found far down, and with a decimal comma', async () => {
  const rows = `name;amount\n${'Eva;1.000,10\n'.repeat(20_000)}`;
  expect(await refusal('a.csv', `${rows};20.002.000,00\n`)).toMatch(/line 20002 adds up/);
  expect(await read('a.csv', `${rows};20.002.000,01\n`)).toHaveLength(20_001);
  const two = `${rows}\nregion;total\n${'North;7\n'.repeat(20_000)}`;
  expect(await refusal('a.csv', two)).toMatch(/line 20003 has "total" in column 2/);
  expect(await read('a.csv', two, { secondTable: 'skip' })).toHaveLength(20_000);
});

describe('JSON', () => {
  const ROWS = ['{"2":9007199254740993,"1":"a\\\\\\"],"}', 'null', '[{},1.123456789012345678]'];
  test.each([
    ['a.ndjson', `\ufeff${ROWS.join('\r\n\r\n')}`],
    ['a.jsonl', ROWS.join('\r')],
    ['a.json', ` [\n${ROWS.join(' ,\n')}]\n`],
    ['a.JSONL.gz', gzipSync(ROWS.join('\n'))],
  ])('%s keeps digits and order', async (name, content) => expect(await readJson(name, content)).toEqual(ROWS));

  test.each([
    ['a.jsonl', '{}\n\n{"a":}\n', /not valid JSON.* on line 3/],
    ['a.jsonl', '[{"a":1},{"a":2}]\n', /"format" to json/],
    ['a.json', '[\n{},\n{"a":\n}]', /not valid JSON.* on line 4/],
    ['a.json', '[1,]', /comma/],
    ['a.json', '[1,2', /without a whole JSON array/],
    ['a.json', '{"a":1}\n', /"format" to jsonl/],
    ['a.jsonl', '{"a":1}\n{"a":1,"a":2}\n', /line 2: the key "a" is repeated/],
    ['a.json', '[{"a":1},\n{"b":{"a":1,"a":2}}]', /line 2: the key "a" is repeated/],
    ['a.json', '[1]\n[2]', /line 2 goes on/],
  ])('%s with %j is refused', async (name, content, message) => expect(await refusal(name, content)).toMatch(message));
});

test('a damaged or endless file is refused within the limits', async () => {
  const limits = { ...DEFAULT_LIMITS, valueBytes: 1024, rowCount: 100, fileValueBytes: 1024 * 1024 };
  const refused = (name, content) => refusal(name, content, {}, { limits });
  expect(await refused('a.csv.gz', gzipSync(BODY).subarray(0, -4))).toMatch(/gzip is damaged or cut short/);
  expect(await refused('a.csv', `a,b\nx,"y\n${'x,y\n'.repeat(99_999)}`)).toMatch(/line 2 .*valueBytes.*quote/);
  expect(await refused('a.csv', `a\n${'x\n'.repeat(101)}`)).toMatch(/rowCount/);
  expect(await refused('a.jsonl', gzipSync('\n'.repeat(999_999)))).toMatch(/empty lines/);
  expect(await refused('a.json', gzipSync(' '.repeat(2 ** 21)))).toMatch(/fileValueBytes/);
  expect(await refusal('a.csv', ','.repeat(99_999))).toMatch(/line 1 has more than 16,384 columns/);
  expect(await refused('a.csv', '')).toMatch(/empty/);
  expect(await refused('a.csv', 'PK\x03\x04')).toMatch(/"format" to xlsx/);
  expect(await refused('a.txt', BODY)).toMatch(/"format" can be/);
});

describe('rows.write', () => {
  test('a table has every column, and leaves null out', async () => {
    const rows = parseJson('[{"b":9007199254740993,"1":"x,y"},null,{"b":null,"late":{"a":[true]}}]');
    const { result } = await call('rows.write', { rows, to: 'out/a.csv' });
    expect(result).toMatchObject({ path: path.join(workspace, 'out/a.csv'), size: 52, rowCount: 2, leftOut: 1 });
    expect(fs.readFileSync(result.path, 'utf8')).toBe('b,1,late\n9007199254740993,"x,y",\n,,"{""a"":[true]}"\n');
    expect(String(await written({ rows, name: 'a.tsv', columns: ['1'], bom: true }))).toBe('\ufeff1\n"x,y"\n""\n');
    expect(String(await written({ rows, format: 'jsonl' })).split('\n')[1]).toBe('null');
  });

  test('text that looks like a formula is escaped, and reads back as it was', async () => {
    const cells = ['=1+1', '+49 30 1234', '@a', '-2+3', "'=x", '\t=1', '-5', '-1,5', "'tis", '-', 'a;b'];
    const rows = cells.map((cell) => ({ '=name': cell }));
    const csv = await written({ rows: [...rows, { '=name': -5 }] });
    expect(String(csv)).toBe(
      `'=name\n'=1+1\n'+49 30 1234\n'@a\n'-2+3\n''=x\n"'\t=1"\n-5\n"-1,5"\n'tis\n-\n"a;b"\n-5\n`,
    );
    expect(await read('a.csv', csv)).toEqual([...rows, { '=name': '-5' }]);
    expect(String(await written({ rows: [{ a: 'x;=1+1', b: 'x;y' }] }))).toBe('a,b\n"x;=1+1",x;y\n');
    expect(String(await written({ rows: [{ a: '+49' }], escapeFormulas: false }))).toBe('a\n+49\n');
  });

  test('a failure leaves the old file, and a repeat finds its own', async () => {
    write('keep/a.jsonl', '1\n');
    const { value: file } = await call('rows.write', { rows: [] });
    const attempt = (rows, overwrite) => call('rows.write', { rows, to: 'keep/a.jsonl', overwrite });
    expect((await attempt([2, { file }])).error).toMatchObject({
      isPermanent: true,
      message: expect.stringMatching(/^row 2 /),
    });
    expect((await call('rows.write', { rows: [], to: 'keep/a.gz', format: 'csv' })).error.message).toMatch(/gzip/);
    expect((await attempt([2], false)).error.code).toBe('conflict');
    expect((await attempt([1], false)).result).toMatchObject({ size: 2, rowCount: 1 });
    expect(fs.readdirSync(path.join(workspace, 'keep'))).toEqual(['a.jsonl']);
    expect((await call('rows.write', { rows: ['a', '\ud800'] })).error.message).toMatch(/^row 2 .*half/);
  });

  test('stored rows go from a file to a file, with secrets masked and without tags', async () => {
    const content = Buffer.from(`{"a":"***~${'x'.repeat(43)}~","b":"hunter2-hunter2"}\n`);
    const { id, ...stored } = FILES.add(content);
    const from = { name: 'export', type: 'application/x-ndjson', ...stored, $file: id };
    const { value: rows } = await call('rows.read', { from }, {}, { secret: 'hunter2-hunter2' });
    expect(String(await written({ rows }))).toBe('a,b\n***,***\n');
  });
});
