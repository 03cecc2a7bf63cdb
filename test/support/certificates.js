import path from 'node:path';
import { execa } from 'execa';

/** Makes a private authority in `folder`, and has it sign a certificate for this host name. Gives the files' paths. */
export async function makeCertificates(folder, host) {
  const [authority, authorityKey, certificate, key] = ['ca.pem', 'ca.key', 'host.pem', 'host.key'].map((name) =>
    path.join(folder, name),
  );
  const request = (subject, out, keyOut, ...more) =>
    execa('openssl', [
      'req',
      '-x509',
      '-newkey',
      'ec',
      '-pkeyopt',
      'ec_paramgen_curve:P-256',
      '-nodes',
      '-days',
      '2',
      '-subj',
      `/CN=${subject}`,
      '-out',
      out,
      '-keyout',
      keyOut,
      ...more,
    ]);
  await request('Test authority', authority, authorityKey);
  await request(
    host,
    certificate,
    key,
    '-CA',
    authority,
    '-CAkey',
    authorityKey,
    '-addext',
    `subjectAltName=DNS:${host}`,
  );
  return { authority, certificate, key };
}
