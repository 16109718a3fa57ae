K = dict(floor=.5, ub=5, over=1.3, K=4, fs=3, ps=2, frac=.12, df=0, df6=1, ds=.4, p0=.15, pg=1.7, ls=3, keep=1.1, pr=.5, geo=.45, nd=6, al=.15, d0=6, dg=.35, n0=12, ns=6, sd=.7, val=1200, cap=4800, fin=15, nf=2, tie=0.0, hc=16, thr=1, bit=1, b3=1, sh=10, pat=2, lin=0)
K.update(d0=1.5,dn=16,dl=4,up=3,again=1.1,lsw=.7,rsw=2,ld=3000,tol=1.0,sd=.5,p0=.4,pg=2,ds=1,df=.0,lin=0,thr=0,bit=0,ns=5)
K.update(thr=1,bit=1,al2=.1,tl=4,te=1,df=.3,lin=.5)
