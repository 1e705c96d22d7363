// Hierarchical delta + diffusion, non-centred, with cogtransfer's priors.
// Values start at 0.5, and 5% of responses are uniform over two options and 5 s.
data {
  int<lower=1> people, trials, symbols;
  array[people] int first, last;
  array[trials] int chosen, other, forced;
  vector[trials] reward, seconds;
}
transformed data {
  real of_lapse = log(0.05 / (2 * 5));
}
parameters {
  vector[4] mu;
  vector<lower=0>[4] sigma;
  matrix[4, people] z;
}
model {
  mu ~ normal([-1, 1.2, 0.4, -1.1]', [1, 0.8, 0.4, 0.5]');
  sigma ~ normal(0, 1);
  to_vector(z) ~ std_normal();
  for (p in 1:people) {
    vector[4] x = mu + sigma .* z[, p];
    real rate = inv_logit(x[1]);
    real threshold = exp(x[3]);
    real scaling = exp(x[2]) / threshold;
    real non_decision_time = exp(x[4]);
    vector[symbols] value = rep_vector(0.5, symbols);
    for (t in first[p]:last[p]) {
      if (!forced[t]) {
        if (seconds[t] > non_decision_time) {
          real drift = scaling * (value[chosen[t]] - value[other[t]]);
          // With a drift variability of 0, wiener has analytic gradients, and is a third faster.
          real of_decision = wiener_lpdf(seconds[t] | threshold, non_decision_time, 0.5, drift, 0);
          target += log_sum_exp(log(0.95) + of_decision, of_lapse);
        } else {
          target += of_lapse;
        }
      }
      value[chosen[t]] += rate * (reward[t] - value[chosen[t]]);
    }
  }
}
