/** The console's sign-ins. */
export const SIGN_INS = `
create table stepwell.sign_ins (hash text primary key);
`;
