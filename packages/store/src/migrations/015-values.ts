/**
 * The bytes of files, and the key that marks a secret's place in a result. Chunks belong to a blob or, while they are being
 * written or deleted, to a draft with the same id.
 */
export const VALUES = `
create table stepwell.blobs (
  id uuid primary key,
  sha256 text not null unique,
  size bigint not null,
  stored_at timestamptz not null default now(),
  was_used boolean not null default false
);

create table stepwell.blob_drafts (id uuid primary key, written_at timestamptz not null default now());

create table stepwell.blob_chunks (
  blob uuid not null,
  number integer not null,
  bytes bytea not null,
  primary key (blob, number)
);
alter table stepwell.blob_chunks alter bytes set storage external;

create table stepwell.blob_uses (
  run uuid not null,
  blob uuid not null,
  at timestamptz not null default now(),
  primary key (run, blob)
);
create index on stepwell.blob_uses (blob);

create table stepwell.seal_key (key text not null);
insert into stepwell.seal_key values (gen_random_uuid()::text || gen_random_uuid());
`;
