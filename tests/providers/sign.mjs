// Signs a body with a provider's own library. Its arguments are github|shopify, the secret and the body.

import { sign } from "@octokit/webhooks-methods";
import "@shopify/shopify-api/adapters/web-api";
import { createSHA256HMAC } from "@shopify/shopify-api/runtime";

const [provider, secret, body] = process.argv.slice(-3);
process.stdout.write(await { github: sign, shopify: createSHA256HMAC }[provider](secret, body));
