import path from 'node:path';
import { execa } from 'execa';
import { findProgram } from './servers.js';

/** A certificate for one subject, such as `DNS:localhost`, that is its own authority. */
export async function makeCertificate(folder, subject) {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => path.join(folder, name));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test'.split(' ');
  await execa(findProgram('openssl'), [
    ...request,
    '-addext',
    `subjectAltName=${subject}`,
    '-keyout',
    key,
    '-out',
    cert,
  ]);
  return { key, cert };
}
