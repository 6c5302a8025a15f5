// Signing keys, and tokens made with them.
import { createHmac, generateKeyPairSync, randomUUID, sign } from 'node:crypto';

const encode = value => Buffer.from(JSON.stringify(value)).toString('base64url');

export const now = () => Math.floor(Date.now() / 1000);
export const claimsOf = token => JSON.parse(Buffer.from(token.split('.')[1], 'base64url'));

/** Tokens tell whole seconds, so a test of what came first waits for the next one. */
export const nextSecond = () => new Promise(resolve => setTimeout(resolve, 1020 - (Date.now() % 1000)));

export class SigningKey {
  kid = randomUUID();

  constructor(alg = 'RS256') {
    this.alg = alg;
    Object.assign(this, alg === 'RS256' ? generateKeyPairSync('rsa', { modulusLength: 2048 }) : generateKeyPairSync('ec', { namedCurve: 'P-256' }));
  }

  jwk(half = 'publicKey') {
    return { ...this[half].export({ format: 'jwk' }), kid: this.kid, alg: this.alg, use: 'sig' };
  }

  /** With `alg: 'HS256'` in `header`, the secret is the public key, as anyone could know it. */
  sign(claims, header = {}) {
    const input = `${encode({ alg: this.alg, kid: this.kid, typ: 'JWT', ...header })}.${encode(claims)}`;
    const signature = header.alg === 'HS256'
      ? createHmac('sha256', this.publicKey.export({ type: 'spki', format: 'pem' })).update(input).digest()
      : sign('sha256', Buffer.from(input), { key: this.privateKey, dsaEncoding: 'ieee-p1363' });
    return `${input}.${signature.toString('base64url')}`;
  }
}
