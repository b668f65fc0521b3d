root: true
extends: eslint:recommended
env: {browser: true, es6: true}
parserOptions: {ecmaVersion: 2020}
rules:
  # The files share one scope, which tsc sees and eslint does not.
  no-undef: off
  no-unused-vars: [error, {vars: local}]
  eqeqeq: error
  indent: [error, 2]
  max-len: [error, 100]
  max-lines-per-function: [error, 40]
  no-eval: error
  no-var: error
  prefer-const: error
  quotes: [error, single]
  semi: error
  # Names from a capture must stay text.
  no-restricted-properties:
    - error
    - property: innerHTML
    - property: outerHTML
    - property: insertAdjacentHTML
