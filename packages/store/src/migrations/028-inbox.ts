export const INBOX = `
create index on stepwell.tasks (run, id) where kind in ('approval', 'pause');
create index on stepwell.tasks (root) where kind in ('approval', 'pause');
`;
