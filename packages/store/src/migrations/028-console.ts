export const CONSOLE = `
create index on stepwell.tasks (run, id) where kind in ('approval', 'pause');
create index on stepwell.tasks (root) where kind in ('approval', 'pause');

create table stepwell.receipts (id text primary key, at timestamptz not null default now(), answer json);
create index on stepwell.receipts (at);
`;
