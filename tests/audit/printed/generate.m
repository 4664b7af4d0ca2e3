% Writes the octave-* files from survey.csv.
pkg load statistics
[coeff, score, latent] = pca(csvread("survey.csv", 1, 1));
function save_text(name, text)
  file = fopen(name, "w"); fputs(file, text); fclose(file);
end
save_text("octave-coeff.txt", evalc("coeff"));
save_text("octave-latent.txt", evalc("latent"));
fixed_point_format(true);  % a common scale factor, as in MATLAB
save_text("octave-score.txt", evalc("score"));
