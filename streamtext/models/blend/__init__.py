"""Several learners under one learned mix."""
