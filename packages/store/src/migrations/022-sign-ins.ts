/** The console's sign-ins. */
export const SIGN_INS = `
create table stepwell.sign_ins (
  id uuid primary key,
  hash text not null unique,
  name text not null,
  kind text not null,
  basis text not null,
  groups text[] not null,
  created_at timestamptz not null default now(),
  expires_at timestamptz not null
);
create index on stepwell.sign_ins (expires_at);
`;
